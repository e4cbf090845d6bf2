# Stage0, which owes nothing to the compiler: sh seed.sh PROGRAM OUTPUT
od -An -v -tu1 "$1" | awk '
  function character(at) { return sprintf("%c", bytes[at]) }
  function name(  text) {
    for (text = ""; bytes[at] > 32; at++) text = text (character(at) == "-" ? "_" : character(at))
    return text
  }
  { for (field = 1; field <= NF; field++) bytes[++count] = $field + 0 }
  END {
    split("; @ _ ? | .", signs, " ")
    split("},PUSH(it),top--;,if (POP) {,} else {,}", meanings, ",")
    for (each in signs) meaning[signs[each]] = meanings[each]
    print "#include \"runtime.h\""
    for (at = 1; at <= count; at++) {
      first = character(at)
      if (first == "#") while (bytes[at] > 10) at++
      else if (first == "`") while (++at <= count && character(at) != "`") print "PUSH(" bytes[at] ") put_();"
      else if (bytes[at] == 39) print "PUSH(" bytes[++at] ")"
      else if (first in meaning) print meaning[first]
      else if (first ~ /[0-9]/) print "PUSH(" name() ")"
      else if (first == ":" && at++) print "void " name() "_(void) { int it = POP;"
      else if (first == "^" && at++) print "CALL(" name() ") return;"
      else if (bytes[at] > 32) print "CALL(" name() ")"
    }
  }' | cc -O2 -I. -x c - -o "$2"
