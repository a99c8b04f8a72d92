# Turns a program's --help into a man page. Variables: name, version, date.
# The help is a usage line, then paragraphs, "Heading:" lines, indented examples, and under a
# heading rows of "  term   text" whose further lines are indented more.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

function emit(line) {
    body = body line "\n"
}

function enter(next_block) {
    if (block == next_block)
        return
    if (block == "example")
        emit(".EE\n.RE")
    if (next_block == "paragraph" && block != "heading")
        emit(".PP")
    if (next_block == "example")
        emit(".PP\n.RS\n.EX")
    block = next_block
}

function start_row(line,    gap) {
    enter("row")
    gap = index(line, "  ")
    emit(".TP\n\\fB" escaped(gap ? substr(line, 1, gap - 1) : line) "\\fR")
    if (gap)
        emit(escaped(trimmed(substr(line, gap))))
}

function trimmed(text) {
    sub(/^ +/, "", text)
    return text
}

BEGIN { block = "heading" }
/^Usage: / { usage = substr($0, 8); next }
/^$/ { if (block != "heading") enter(""); next }
/^[A-Z][^.:]*:$/ && block != "paragraph" && length < 50 {
    enter("heading")
    emit(".SH " toupper(escaped(substr($0, 1, length - 1))))
    has_heading = 1
    next
}
/^      [ ]/ && block == "row" { emit(escaped(trimmed($0))); next }
/^ +-/ || (/^  [^ ]/ && has_heading && block ~ /heading|row/) { start_row(trimmed($0)); next }
/^ / { enter("example"); emit(escaped(substr($0, 3))); next }
{
    if (summary == "") {
        summary = $0
        sub(/\.( .*)?$/, "", summary)
    }
    enter("paragraph")
    emit(escaped($0))
}

END {
    enter("")
    printf ".TH %s 1 %s \"%s\" \"Sampler Manual\"\n.nr HY 0\n.nh\n.ad l\n", toupper(escaped(name)), date, version
    printf ".SH NAME\n%s \\- %s\n", escaped(name), escaped(tolower(substr(summary, 1, 1)) substr(summary, 2))
    printf ".SH SYNOPSIS\n\\fB%s\\fR\n.SH DESCRIPTION\n%s", escaped(usage), body
}
