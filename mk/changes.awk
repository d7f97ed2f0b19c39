# usage: awk -f changes.awk RELEASED_SCRIPT role=before FILE... role=part FILE...
# Prints the middle of the update script: the statements of the parts that the released script does not have.
# A changed routine or view is replaced, and keeps its privileges. A released table is left to the files "before",
# and what those drop or rename away counts as new. test/t/releases.pl compares the result with a fresh install.

function name_in(text) {
    return match(text, /ckpt[.][a-z0-9_]+/) ? substr(text, RSTART + 5, RLENGTH - 5) : ""
}

function print_if_changed(name, plain) {
    if (!(name in known)) {
        print statement
    } else if (!(plain in released) && plain !~ /^(CREATE TABLE|GRANT|REVOKE)/) {
        if (plain ~ /^CREATE (FUNCTION|PROCEDURE|VIEW)/) sub(/^CREATE/, "CREATE OR REPLACE", statement)
        print statement
    }
}

function end_statement(    name, plain) {
    if (statement == "") return
    name = name_in(statement)
    plain = statement
    gsub(/[ \n]+/, " ", plain)
    sub(/^CREATE OR REPLACE/, "CREATE", plain)

    if (read_as == "") {
        known[name]
        released[plain]
    } else if (read_as == "part") {
        if (plain !~ /^(SET|GRANT USAGE ON SCHEMA)/) print_if_changed(name, plain)
    } else if (plain ~ /^DROP (FUNCTION|PROCEDURE|VIEW|TABLE)/) {
        delete known[name]
    } else if (match(plain, /^ALTER (FUNCTION|PROCEDURE|VIEW|TABLE) .* RENAME TO /)) {
        delete known[name]
        known[name_in("ckpt." substr(plain, RLENGTH + 1))]
    }
    statement = ""
}

/^(CREATE|COMMENT|GRANT|REVOKE|ALTER|DROP|DO|CALL|SELECT|SET|UPDATE|INSERT) / { end_statement() }
/^(--|\\|$)/ { next }
{
    statement = statement $0 "\n"
    read_as = role
}
END { end_statement() }
