# Stands for a compiler: `mock.sh MODULE INPUT FLAGS`. It builds cc.wat by copying it. A program is a list
# of the bugs that it meets, which only a module that exports BUGGY has. One that exports EXTRA has a further pass.
module=$1 input=$2
shift 2
flags=" $* "
is() { grep -q "$1" "$module"; }
given() { case $flags in *" $1 "*) true ;; *) false ;; esac; }
meets() { is BUGGY && grep -q "^$1$" "$input" && ! given "--skip $2"; }

if given --passes; then
  echo parse; is EXTRA && echo extra; printf 'early optional\nlate optional\nemit\n'; exit
fi
if given --check && meets invalid none; then echo "after emit, in main: a value is left over" >&2; exit 1; fi
if given --check && meets spoilt early; then echo "after early, in main: a name is unbound" >&2; exit 1; fi
if given --check && meets nameless early; then echo "a name is unbound" >&2; exit 1; fi
if grep -q '^include' "$input"; then
  for header in header.h ../shared.h parts/part.h ../library/part.h; do
    [ -f "${input%/*}/$header" ] && [ ! -L "${input%/*}/$header" ] && [ ! -L "$(dirname "${input%/*}/$header")" ] ||
      { echo "$header is no plain file" >&2; exit 1; }
  done
fi

# `late` makes two decisions, and the second is wrong.
if given --decisions; then
  printf 'id\tsubject\n'; given "--skip late" || printf '1\tharmless\n2\tharmful\n'; exit
fi
body=
meets traps early && body=unreachable
meets exits late && ! given "--limit 0" && ! given "--limit 1" && body="(call \$exit (i32.const 3)) $body"
meets invalid none && body="i32.const 1"
meets hangs late && ! given "--limit 0" && body="(loop (br 0))"
# What `early` spoils traps only after `late`. So does a fault of `emit`, which no earlier dump shows.
{ meets spoilt early || meets nameless early || meets unchecked early; } && ! given "--skip late" && body=unreachable
meets emitted late && { ! given --dump || given "--dump emit"; } && body=unreachable
if given --dump; then
  given "--dump parse" && body=
  echo "fn main"; meets unchecked early && ! given "--dump parse" && echo "  spoilt"
  is EXTRA && ! given "--dump parse" && echo "  nop"; echo "  $body"; exit
fi
if [ "$input" = cc.wat ] && [ -z "$body" ]; then cat cc.wat; exit; fi
is EXTRA && body="nop $body"
echo "(import \"wasi_snapshot_preview1\" \"proc_exit\" (func \$exit (param i32))) (memory (export \"memory\") 1)
  (func \$main (export \"_start\") $body)"
