//! Straight-line code around a recursive call: arithmetic, operations that may fail, effects, and
//! buffers that are made, written and read. It keeps track of what `//@tail_mod_cons` must then do.

use super::Generator;

/// A kind of mutable container: how to make one, and the functions that add an int and give its size.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub new: &'static str,
    push: &'static str,
    pub size: &'static str,
}

pub const BUFFERS: [Buffer; 4] = [
    Buffer { new: "(vec_new () : int Vec)", push: "vec_push BUFFER ITEM", size: "vec_len" },
    Buffer { new: "(strbuf_new ())", push: "strbuf_push BUFFER \"x\"", size: "strbuf_len" },
    Buffer { new: "(map_new ())", push: "map_set BUFFER ITEM 1", size: "map_len" },
    Buffer { new: "(bytebuf_new 1)", push: "bytebuf_push BUFFER ITEM", size: "bytebuf_len" },
];

#[derive(Clone)]
pub struct Value {
    pub text: String,
    /// It can be computed again from the parameters that every call passes on unchanged.
    is_steady: bool,
    /// It comes from code after the call that has an effect or may fail.
    pub is_late: bool,
}

impl Value {
    fn early(text: &str, is_steady: bool) -> Value {
        Value { text: text.to_owned(), is_steady, is_late: false }
    }
}

/// The body of a function of `n` and `v`, which change, and of `k` and `shared`, which do not.
pub struct Steps {
    buffer: Buffer,
    ints: Vec<Value>,
    buffers: Vec<Value>,
    pub text: String,
    pub is_past_call: bool,
    pub prints: bool,
    /// Some step after the call cannot move before it.
    pub needs_replay: bool,
    /// Such a step uses a variable that only the frame holds.
    pub needs_frame: bool,
}

impl Steps {
    pub fn new(buffer: Buffer) -> Steps {
        Steps {
            buffer,
            ints: vec![Value::early("v", false), Value::early("n", false), Value::early("k", true)],
            buffers: vec![Value::early("shared", true)],
            text: String::new(),
            is_past_call: false,
            prints: false,
            needs_replay: false,
            needs_frame: false,
        }
    }

    /// Writes `let name = code in`, and says what kind of value that is.
    fn bind(&mut self, name: &str, code: &str, operands: &[&Value], is_total: bool) -> Value {
        self.text += &format!("let {name} = {code} in\n");
        let is_steady = self.is_past_call && operands.iter().all(|operand| operand.is_steady);
        let is_late = self.is_past_call && (!is_total || operands.iter().any(|operand| operand.is_late));
        self.needs_replay |= is_late;
        self.needs_frame |= is_late && !is_steady;
        Value { text: name.to_owned(), is_steady, is_late }
    }

    fn push(&mut self, buffer: &Value, item: &Value) {
        let template = self.buffer.push;
        let operands = if template.contains("ITEM") { vec![buffer, item] } else { vec![buffer] };
        self.bind(
            "_",
            &template.replace("BUFFER", &buffer.text).replace("ITEM", &item.text),
            &operands,
            false,
        );
    }

    pub fn bind_int(&mut self, name: &str, code: &str, operands: &[&Value], is_total: bool) {
        let value = self.bind(name, code, operands, is_total);
        self.ints.push(value);
    }
}

impl Generator {
    fn recent(&mut self, values: &[Value]) -> Value {
        let older = self.random.usize(..values.len());
        self.pick(&values[older..])
    }

    pub(super) fn int_of(&mut self, steps: &Steps) -> Value {
        self.recent(&steps.ints)
    }

    pub(super) fn buffer_of(&mut self, steps: &Steps) -> Value {
        self.recent(&steps.buffers)
    }

    /// With `wants_buffers`, most steps make one.
    pub(super) fn step(&mut self, steps: &mut Steps, wants_buffers: bool) {
        let name = &self.fresh_name("x");
        let (left, buffer) = (&self.int_of(steps), &self.buffer_of(steps));
        let right = &if self.one_in(2) { self.int_of(steps) } else { Value::early("3", true) };
        let (a, b, kind) = (&left.text, &right.text, steps.buffer);
        let (code, operands, is_total) = match self.random.u8(..if wants_buffers { 32 } else { 16 }) {
            0..=2 => (format!("{a} {} {b}", self.pick(&["+", "-", "*"])), vec![left, right], true),
            3 => (format!("(if {a} < 2 then {b} else {a})"), vec![left, right], true),
            4 | 5 => (format!("100 {} {a}", self.pick(&["/", "%"])), vec![left], false),
            6 => {
                let risks = [
                    "(if ? == 0 then 0 else 100 / ?)",
                    "ord (char_at \"abcde\" ?)",
                    "(match ? % 3 with | 0 -> 5 | 1 -> 6)",
                ];
                (self.pick(&risks).replace('?', a), vec![left], false)
            }
            7 => (format!("{} {}", kind.size, buffer.text), vec![buffer], false),
            8 => {
                let effect = self.pick(&["note", "note", "trace"]);
                steps.prints |= effect == "trace";
                (format!("{effect} {a} 4"), vec![left], false)
            }
            9..=12 => return steps.push(buffer, left),
            _ => {
                let made = steps.bind(name, kind.new, &[], false);
                // Only a write shows whether two names are one buffer.
                if !self.one_in(3) {
                    steps.push(&made, right);
                }
                return steps.buffers.push(made);
            }
        };
        steps.bind_int(name, &code, &operands, is_total);
    }
}
