/* What every Rune program starts with: the stack of numbers, and the built-in words. */
#include <stdio.h>
#include <stdlib.h>

static int stack[1 << 20], *top = stack;
static char output[1 << 20], *written = output, **arguments;

#define POP (*--top)
#define PUSH(value) { int pushed = (value); *top++ = pushed; }
#define CALL(word) { void word##_(void); word##_(); }
#define OPERATOR(word, sign) void word##_(void) { top--; top[-1] = top[-1] sign top[0]; }

OPERATOR(less, <) OPERATOR(same, ==) OPERATOR(plus, +) OPERATOR(minus, -) OPERATOR(over, /) OPERATOR(modulo, %)

void get_(void) { int byte = getchar(); PUSH(byte < 0 ? 0 : byte) }
void put_(void) { *written++ = POP; }
void stop_(void) { exit(POP); }
void initial_(void) { PUSH(arguments[1][0]) }

/* Hands what has been put so far to the C compiler, whose optimiser makes the tail calls. */
void link_(void) {
  setenv("OUTPUT", arguments[1], 1);
  FILE *compiler = popen("cc -O2 -I. -x c - -o \"$OUTPUT\"", "w");
  fwrite(output, 1, written - output, compiler);
  written = output;
  top[-1] = pclose(compiler) != 0;
}

int main(int count, char **words) {
  arguments = words;
  PUSH(0) CALL(main)
  fwrite(output, 1, written - output, stdout);
  return POP;
}
