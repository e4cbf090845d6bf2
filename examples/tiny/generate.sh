# Prints the Tiny program of a seed, for `fixpoint fuzz`: sh generate.sh SEED
state=$(($1 % 2147483648))

# Sets `number` to one that is below $1.
draw() {
  state=$(((state * 1103515245 + 12345) % 2147483648))
  number=$((state / 65536 % $1))
}

# Prints an expression that is at most $1 levels deep.
expression() {
  draw 7
  if [ "$1" = 0 ]; then number=6; fi
  case $number in
    0) printf '(+' ;;
    1) printf '(-' ;;
    2) printf '(*' ;;
    3) printf '(<' ;;
    4) printf '(=' ;;
    5) printf '(if' && operand "$1" ;;
    6) draw 10 && printf '%s' "$number" && return ;;
  esac
  operand "$1" && operand "$1" && printf ')'
}

operand() {
  printf ' ' && expression $(($1 - 1))
}

echo '(def main ()'
echo '  (do'
for _ in 1 2 3 4; do
  printf '    (put-number (%% (+ 100000' && operand 4 && printf ') 1000)) (put "\\n")\n'
done
echo '    0))'
