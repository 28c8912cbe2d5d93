# List what the C headers declare, one to a line: "function NAME", "callback NAME",
# "constant NAME", "struct NAME" or "field STRUCT NAME".

function name_before(pattern) {
    match($0, "[a-z_0-9]+" pattern)
    name = substr($0, RSTART, RLENGTH)
    sub(/[^a-z_0-9].*/, "", name)
    return name
}

{ sub(/\/\*.*/, "") }
/^TDW_API / { print "function", name_before("\\(") }
/^typedef [a-z]+ tdw_[a-z_]+\(/ { print "callback", name_before("\\(") }
/^    TDW_[A-Z0-9_]+ = / { print "constant", $1 }
/^#define TDW_[A-Z0-9_]+ / && $2 != "TDW_API" { print "constant", $2 }

/^typedef struct .*\{/ { print "struct", struct = $3 }
/^\}/ { struct = "" }
struct && /^    [^ ].*;/ { print "field", struct, name_before("(\\[.*\\])?;") }
