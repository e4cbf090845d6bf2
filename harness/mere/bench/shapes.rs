//! A size in; out comes a Mere program that has grown to that size in one direction.

/// A name, the smaller size, and the program of a given size. Every part of it is reached and
/// depends on a value that is known only at run time, so that nothing can be dropped or folded.
type Direction = (&'static str, usize, fn(usize) -> String);

pub(super) const DIRECTIONS: [Direction; 15] = [
    ("lines", 10_000, lines),
    ("functions", 2_000, functions),
    ("match arms", 500, match_arms),
    ("recursive group", 500, recursive_group),
    ("list items", 2_000, list_items),
    ("let chain", 1_000, let_chain),
    ("local functions", 250, local_functions),
    ("captures", 2_000, captures),
    ("record update", 4_000, record_update),
    ("list pattern", 1_500, list_pattern),
    ("arms on separate fields", 20, separate_fields),
    ("wide arms", 4_000, wide_arms),
    ("stackless calls", 800, stackless_calls),
    ("shared constant", 500, shared_constant),
    ("shared bound", 40, shared_bound),
];

/// The whole program, which defines the `input` that each direction uses.
pub(super) fn source(program: fn(usize) -> String, size: usize) -> String {
    format!("let input = list_len (args ());\n{}\n", program(size))
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(line).collect()
}

fn lines(count: usize) -> String {
    let section = |n: usize| {
        format!(
            "type Record{n} = {{ count: int, label: str }};
type choice{n} = Empty{n} | Full{n} of Record{n};
let pick{n} = fn (n: int) ->
  if n % 3 == 0 then Empty{n}
  else Full{n} (Record{n} {{ count = n + {n}, label = str_of_int n }});
let step{n} = fn (n: int) ->
  match pick{n} n with
  | Empty{n} -> step{before} (n + 1)
  | Full{n} record -> str_len record.label + step{before} record.count;

",
            before = n - 1
        )
    };
    format!("let step0 = fn (n: int) -> n;\n{}step{} input", numbered(count / 10, section), count / 10)
}

fn functions(count: usize) -> String {
    let function =
        |n: usize| format!("let f{n} = fn (n: int) -> if n < {n} then n else f{} (n - 1) + {n};\n", n - 1);
    format!("let f0 = fn (n: int) -> n;\n{}f{count} input", numbered(count, function))
}

fn match_arms(count: usize) -> String {
    let cases = numbered(count, |n| format!("| Case{n} of int\n"));
    let makers = numbered(count, |n| format!("| {n} -> Case{n} input\n"));
    let readers = numbered(count, |n| format!("| Case{n} n -> n * {n}\n"));
    format!(
        "type wide =\n{cases};\nlet value = match input with\n{makers}| _ -> Case1 0;\nmatch value with\n{readers}"
    )
}

fn recursive_group(count: usize) -> String {
    let member = |n: usize| {
        format!(
            "and f{n} = fn n -> if n <= 0 then {n} else f{} (n - 1) + f{} (n - 2)\n",
            (n + 1) % (count + 1),
            n / 2
        )
    };
    format!("let rec f0 = fn n -> f1 n\n{};\nf0 input", numbered(count, member))
}

fn list_items(count: usize) -> String {
    format!("list_sum [\n{}]", numbered(count, |n| format!("input + {n},\n")))
}

fn let_chain(count: usize) -> String {
    let step = |n: usize| {
        format!("let x{n} = Some (option_default x{} 0 + option_default x{} 1) in\n", n - 1, n / 2)
    };
    format!("let chain = fn x0 ->\n{}x{count};\nchain (Some input)", numbered(count, step))
}

/// Each function needs what all the earlier ones captured.
fn local_functions(count: usize) -> String {
    let link =
        |n: usize| format!("let c{n} = x + {n} in let g{n} = fn (y: int) -> g{} (y + c{n}) in\n", n - 1);
    format!(
        "let f = fn (x: int) -> let g0 = fn (y: int) -> x + y in\n{}g{count} 1;\nf input",
        numbered(count, link)
    )
}

fn captures(count: usize) -> String {
    let values = numbered(count, |n| format!("let x{n} = show (x + {n}) in\n"));
    let sum = numbered(count, |n| format!(" + str_len x{n}"));
    format!("let f = fn (x: int) ->\n{values}fn (y: int) -> y{sum};\nlist_map [f input, f 1] (\\g -> g 1)")
}

/// A record of ints, and a function `make` that gives one.
fn wide_record(count: usize) -> String {
    let fields = numbered(count, |n| format!(", f{n}: int"));
    let values = numbered(count, |n| format!(", f{n} = x"));
    format!(
        "type Wide = {{ f0: int{fields} }};
//@inline never
let make = fn (x: int) -> Wide {{ f0 = x{values} }};\n"
    )
}

fn record_update(count: usize) -> String {
    format!("{}let old = make input;\nlet new = {{ old | f1 = 5 }};\nnew.f1", wide_record(count))
}

fn list_pattern(count: usize) -> String {
    let names = numbered(count, |n| format!(", x{n}"));
    format!("let f = fn (items: int list) -> match items with | [x0{names}] -> x0 | _ -> 0;\nf [input]")
}

/// No arm's tests say anything about another's, so each failure leads on to all the later arms.
fn separate_fields(count: usize) -> String {
    const ARMS: usize = 10;
    let arm = |arm: usize| {
        let tests = numbered(count, |n| format!(", f{} = {n}", (arm - 1) * count + n));
        format!("| Wide {{ f0 = 0{tests} }} -> {arm}\n")
    };
    format!("{}match make input with\n{}| _ -> 0", wide_record(ARMS * count), numbered(ARMS, arm))
}

/// Each failure of the first arm leads to the second, which binds every field.
fn wide_arms(count: usize) -> String {
    let tests = numbered(count, |n| format!(", f{n} = 1"));
    let names = numbered(count, |n| format!(", f{n} = x{n}"));
    let arms = format!("| Wide {{ f0 = 1{tests} }} -> 1\n| Wide {{ f0 = x0{names} }} -> x0");
    format!("{}match make input with\n{arms}", wide_record(count))
}

fn stackless_calls(count: usize) -> String {
    let calls = numbered(count, |n| format!(" + f (x + {n})"));
    format!("//@stackless\nlet rec f = fn (x: int) -> if x > 0 then 0 else 1{calls};\nf input")
}

/// Written out as a tree, the constant would double with each line.
fn shared_constant(count: usize) -> String {
    let parts = numbered(count, |n| format!("let t{n} = Node (t{0}, t{0});\n", n - 1));
    format!(
        "type tree = Leaf | Node of tree * tree;\nlet t0 = Leaf;\n{parts}//@stackless
let rec f = fn (t: tree, n: int) -> if n == 0 then 0 else 1 + f t{count} (n - 1);\nf Leaf input"
    )
}

/// The same for the bound of a loop.
fn shared_bound(count: usize) -> String {
    let steps = numbered(count, |n| format!("let b{n} = b{0} + b{0} in\n", n - 1));
    format!(
        "//@unroll 2\nlet rec f = fn (i: int, b0: int) ->\n{steps}if i >= b{count} then i else f (i + 1) b0;
f 0 input"
    )
}
