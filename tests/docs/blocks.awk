# Write each fenced block of C, C++ or Fortran to PAGE-LINE.SUFFIX. A `text` block straight after
# the words "It prints:" goes to PAGE-LINE.output, named for the block before it.
BEGIN {
    suffix["c"] = "c"
    suffix["cpp"] = suffix["c++"] = "cpp"
    suffix["fortran"] = "f90"
}

/^ *```/ && !inside {
    inside = 1
    language = tolower($1)
    sub(/^`+/, "", language)
    page = FILENAME
    gsub(/.*\/|\.md$/, "", page)
    if (language in suffix) {
        stem = page "-" FNR
        file = stem "." suffix[language]
    } else if (language == "text" && latest ~ /It prints:$/) {
        file = stem ".output"
    }
    next
}

/^ *```/ {
    if (file)
        close(file)
    inside = file = ""
}

file { print > file }
NF { latest = $0 }
