/** @file
 * Payloads: the data that a graph's edges carry between ranks, and from one run to the next.
 *
 * A node has a value at each of its *ports*, such as a cell's faces, and an edge reads one of them.
 * A graph without ports has only the first. A value travels once to each rank that reads it.
 */
#ifndef TIDEWAY_PAYLOAD_H
#define TIDEWAY_PAYLOAD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The largest payload of one node or port, in bytes. */
#define TDW_MAX_PAYLOAD 1073741824

/** One value of a node. Every number but the id counts from the graph's base. */
typedef struct tdw_port {
    int64_t id;       /**< The node whose value it is. */
    int32_t port;     /**< Which of its values. */
    int32_t slot;     /**< That node on the sending side, or else the ghost or lagged slot. */
    int32_t reader;   /**< For a ghost or lagged slot: this rank's first node that reads it, */
    int32_t entry;    /**< and through which entry of its row. Otherwise both are base - 1. */
    int32_t buffer;   /**< For a node of this rank: the run's buffer, from 0. */
    int32_t reserved; /**< Zero. */
} tdw_port;

/**
 * Give the address of a value, which is then sent from there or received there.
 *
 * Set `*length` if the value has other than one element. It is called on any thread, several times
 * for a value, and must give the same answer throughout a run. A length cannot depend on the
 * buffer.
 */
typedef void *tdw_port_locator(void *context, const tdw_port *port, int64_t *length);

/**
 * Copy a finished node's value to @p payload, which has room for `*bytes`, the payload's size.
 *
 * Lower `*bytes` to send fewer. Return non-zero to cancel the run.
 */
typedef int tdw_port_packer(void *context, const tdw_port *port, void *payload, int64_t *bytes);

/** Store the value of a ghost or lagged slot. Return non-zero to cancel the run. */
typedef int tdw_port_unpacker(void *context, const tdw_port *port, const void *payload,
                              int64_t bytes);

/**
 * Where a run's values are: in arrays, where a locator says, or behind a packer and an unpacker.
 *
 * Lengths count elements. An array that is too short fails the run on every rank, before this rank
 * runs any node. A value must not change from the end of its node's body to the end of the run,
 * except by a node that runs after that node and all of its readers, none of them lagged. A ghost's
 * only reader may change the ghost.
 */
typedef struct tdw_payload {
    /** The bytes of an element, or the most that a packer writes. The same on every rank. */
    int64_t size;

    /**
     * The value of each port of each node, node by node. Unless they are apart, one value for each
     * ghost and lagged slot follows: that of `slot` is number `nodes * ports + slot - nodes`.
     */
    void *values;
    int64_t length; /**< Of values. */
    /** If not NULL: the value of each ghost, and then of each lagged slot. */
    void *ghosts;
    int64_t ghosts_length; /**< Of ghosts. */

    tdw_port_locator *locate; /**< In place of the arrays. */

    /**
     * With unpack, in place of arrays or a locator. Both run on any worker, beside bodies, and by
     * default one at a time. They get memory that is aligned to 8 bytes.
     */
    tdw_port_packer *pack;
    tdw_port_unpacker *unpack; /**< With pack. */
    void *context;             /**< For these three callbacks. Default: the run's. */

    /**
     * With lagged_apart: the `lagged_values` values of this rank's nodes that lagged edges read, in
     * the order of tdw_graph_ports(). A run fills the lagged slots of all ranks from it first, and
     * a successful wait replaces it.
     */
    void *lagged;
    int64_t lagged_length; /**< Of lagged. */
    int32_t lagged_apart;  /**< Non-zero to keep lagged values there. The same on every rank. */

    int32_t ports; /**< The values that each node has in the array. Default: 1. */
    /**
     * Non-zero to let packers and unpackers run on several workers at once. A value is then packed
     * by the worker that made it and unpacked by the first that needs it, through one more copy.
     */
    int32_t concurrent;
    int32_t reserved_word; /**< Zero. */
    int64_t reserved[5];   /**< Zero. */
} tdw_payload;

#ifdef __cplusplus
}
#endif

#endif
