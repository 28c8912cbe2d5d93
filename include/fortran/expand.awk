# Expand typed.in for each type of number. With part=generics it writes the generic interfaces, and
# with part=procedures their specific procedures.
#
# A template starts at a line `@for LIST NAME[=OPERATION]...` and makes the generic tdw_NAME. LIST is
# `types`, or `pairs`: each type of element with each type of result that can accumulate it.
# For sparse.in it is `scalars`, or `matrices`: each of those with the types of columns and offsets.
# For rows.in it is `indices`: each type of offsets with each type of ids.
# For payload.in it is `arrays`: each type in each rank up to 3.
# An operation in lower case instead names a further set of specifics for the generic.

BEGIN {
    declaration["int32"] = "integer(c_int32_t)"
    declaration["int64"] = "integer(c_int64_t)"
    declaration["float"] = "real(c_float)"
    declaration["double"] = "real(c_double)"
    declaration["float_complex"] = "complex(c_float_complex)"
    declaration["double_complex"] = "complex(c_double_complex)"
    list["types"] = "int32 int64 float double float_complex double_complex"
    list["pairs"] = list["types"] " int32:int64 float:double float_complex:double_complex"
    list["indices"] = "int32 int64 int32:int64 int64:int32"
    list["arrays"] = list["types"]
    gsub(/[a-z_0-9]+/, "&:1 &:2 &:3", list["arrays"])
    list["scalars"] = "float double float_complex double_complex"
    list["matrices"] = list["scalars"]
    gsub(/[a-z_]+/, "&:int32:int32 &:int32:int64 &:int64:int64", list["matrices"])
}

function write_specific(name, operation, types,    type, text, specific) {
    if (split(types, type, ":") == 1)
        type[2] = type[1]
    specific = name "_" (operation ~ /^[a-z]/ ? operation "_" : "") types
    gsub(/:/, "_in_", specific)
    text = part == "generics" ? "    module procedure @SPECIFIC@\n" : template
    gsub(/@SPECIFIC@/, specific, text)
    gsub(/@OPERATION@/, "TDW_OP_" operation, text)
    gsub(/@ELEMENT@/, declaration[type[1]], text)
    gsub(/@ELEMENT_TYPE@/, "TDW_TYPE_" toupper(type[1]), text)
    gsub(/@RESULT@/, declaration[type[2]], text)
    gsub(/@RESULT_TYPE@/, "TDW_TYPE_" toupper(type[2]), text)
    gsub(/@TYPE@/, type[1], text)
    gsub(/@COLUMN@/, declaration[type[2]], text)
    gsub(/@OFFSET@/, declaration[type[3]], text)
    gsub(/@SHAPE@/, substr(":, :, :", 1, 3 * type[2] - 2), text)
    gsub(/@SLOT_SHAPE@/, type[2] == 1 ? ":" : ":, :", text)
    printf "%s", text
}

function write_generics(    word, words, w, name, types, count, t) {
    words = split(heading, word, " ")
    for (w = 3; w <= words; w++) {
        split(word[w], name, "=")
        count = split(list[word[2]], types, " ")
        if (part == "generics")
            print "interface tdw_" name[1]
        for (t = 1; t <= count; t++)
            write_specific(name[1], name[2], types[t])
        if (part == "generics")
            print "end interface"
    }
}

/^@for / { write_generics(); heading = $0; template = ""; next }
!/^!/ { template = template $0 "\n" }
END { write_generics() }
