# Name each file under excerpts/ whose lines are in none of the other files, and fail if there is
# one. Indentation and blank lines do not count, and a line of dots stands for any number of lines.
{
    gsub(/^[ \t]+|[ \t\r]+$/, "")
    if (FILENAME !~ /^excerpts\//) {
        if (NF)
            source[FILENAME] = source[FILENAME] $0 "\n"
    } else if (/^(\/\*|\/\/|!)? *\.\.\. *(\*\/)?$/) {
        excerpt[FILENAME] = excerpt[FILENAME] "\f"
    } else if (NF) {
        excerpt[FILENAME] = excerpt[FILENAME] $0 "\n"
    }
}

function contains(text, quotation,    pieces, count, k, at) {
    count = split(quotation, pieces, "\f")
    for (k = 1; k <= count; k++) {
        if (!(at = index("\n" text, "\n" pieces[k])))
            return 0
        text = substr(text, at + length(pieces[k]))
    }
    return 1
}

END {
    for (block in excerpt) {
        found = 0
        for (file in source)
            found = found || contains(source[file], excerpt[block])
        if (!found) {
            print block
            strays++
        }
    }
    exit strays > 0
}
