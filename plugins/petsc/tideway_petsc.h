/** @file
 * Tideway's ILU(0) and SSOR as a PETSc preconditioner, for a program that links libtideway_petsc.
 *
 * Any other program gets the same from `-dll_append PREFIX/lib/libtideway_petsc.so`.
 */
#ifndef TIDEWAY_PETSC_H
#define TIDEWAY_PETSC_H

#include <petscpc.h>

/** The name for PCSetType() and `-pc_type`. */
#define PCTIDEWAY "tideway"

/** Make PCTIDEWAY known to PETSc. Local, after PetscInitialize(). */
PETSC_EXTERN PetscErrorCode tdw_petsc_register(void);

#endif
