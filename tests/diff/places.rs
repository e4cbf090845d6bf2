//! Places in the source, from DWARF and from source maps, in backtraces, diffs and traces.

use addr2line::gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Sections,
};
use addr2line::gimli::{self, Encoding, Format, LineEncoding, LittleEndian};
use wasm_encoder::Encode;
use wasmparser::{Parser, Payload};

use super::{assemble, with_custom_section};
use crate::support::Folder;

/// `share` divides by `people`. Instruction I of body B is at line 10 B + I, column I, both from 1.
fn program(people: u32) -> Vec<u8> {
    assemble(&format!(
        r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
           (memory (export "memory") 1)
           (func $share (result i32) i32.const 6 i32.const {people} i32.div_u)
           (func $main (export "_start") nop call $share call $exit)"#
    ))
}

/// The offset of the code section's contents, and each instruction's offset, line and column.
fn instructions(module: &[u8]) -> (usize, Vec<(usize, u32, u32)>) {
    let (mut start, mut bodies, mut all) = (0, 0, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload.unwrap() {
            Payload::CodeSectionStart { range, .. } => start = range.start,
            Payload::CodeSectionEntry(body) => {
                bodies += 1;
                let operators = body.get_operators_reader().unwrap().into_iter_with_offsets();
                all.extend(
                    (1..).zip(operators).map(|(number, it)| (it.unwrap().1, 10 * bodies + number, number)),
                );
            }
            _ => {}
        }
    }
    (start, all)
}

fn with_dwarf(mut module: Vec<u8>) -> Vec<u8> {
    let (start, all) = instructions(&module);
    let end = (all.last().unwrap().0 + 1 - start) as u64;
    let encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 4 };
    let name = |text: &str| LineString::String(text.into());
    let mut lines = LineProgram::new(encoding, LineEncoding::default(), name("."), None, name("pay.c"), None);
    let file = lines.add_file(name("pay.c"), lines.default_directory(), None);
    lines.begin_sequence(Some(Address::Constant(0)));
    for (offset, line, column) in all {
        let row = lines.row();
        (row.address_offset, row.file, row.line, row.column) =
            ((offset - start) as u64, file, line.into(), column.into());
        lines.generate_row();
    }
    lines.end_sequence(end);
    let mut dwarf = DwarfUnit::new(encoding);
    dwarf.unit.line_program = lines;
    let root = dwarf.unit.get_mut(dwarf.unit.root());
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(end));
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut sections).unwrap();
    let add = |id: gimli::SectionId, data: &EndianVec<_>| {
        module = with_custom_section(std::mem::take(&mut module), id.name(), data.slice());
        gimli::write::Result::Ok(())
    };
    sections.for_each(add).unwrap();
    module
}

fn source_map(module: &[u8]) -> sourcemap::SourceMap {
    let mut map = sourcemap::SourceMapBuilder::new(None);
    for (offset, line, column) in instructions(module).1 {
        map.add(0, offset as u32, line - 1, column - 1, Some("pay.c"), None, false);
    }
    map.into_sourcemap()
}

fn naming_map(module: Vec<u8>, url: &str) -> Vec<u8> {
    let mut data = Vec::new();
    url.encode(&mut data);
    with_custom_section(module, "sourceMappingURL", &data)
}

type Writer = fn(&Folder, &str, Vec<u8>);

/// Each way to write a module with its places.
const WRITERS: [Writer; 4] = [
    |folder, name, module| {
        folder.write(name, with_dwarf(module));
    },
    |folder, name, module| {
        let url = source_map(&module).to_data_url().unwrap();
        folder.write(name, naming_map(module, &url));
    },
    |folder, name, module| {
        folder.write(&format!("maps/{name}.json"), map_file(&module));
        folder.write(name, naming_map(module, &format!("maps/{name}.json")));
    },
    |folder, name, module| {
        folder.write(&format!("{name}.map"), map_file(&module)).write(name, module);
    },
];

fn map_file(module: &[u8]) -> Vec<u8> {
    let mut file = b"\xef\xbb\xbf".to_vec();
    source_map(module).to_writer(&mut file).unwrap();
    file
}

const DIVISION: &str = "share (pay.c:13:3)\n  main (pay.c:22:2)";

#[test]
fn a_trap_an_exit_a_diff_and_a_trace_all_show_places() {
    for write in WRITERS {
        let folder = Folder::new();
        write(&folder, "good.wasm", program(2));
        write(&folder, "bad.wasm", program(0));
        folder.run("run bad.wasm").exits(1).says(DIVISION);
        folder.run("run --backtrace good.wasm").exits(3).says("innermost first:\n  main (pay.c:23:3)");
        folder.run("diff good.wasm bad.wasm").exits(1).says("share (pay.c:11)").says("@@ pay.c:12:2\n");
        folder.write(
            "fixpoint.toml",
            "format = 1\nstage0.wasm = 'good.wasm'\ncompiler = { sources = ['*.wasm'], args = [] }",
        );
        let traced = folder.run("diff good.wasm bad.wasm --trace");
        traced.exits(1).says(&DIVISION.replace("\n", "\n  ")).says("first to misbehave: share (pay.c:11)");
    }
}

#[test]
fn the_gate_shows_where_a_stage_trapped_or_exited() {
    for (people, backtrace) in [(0, DIVISION), (2, "innermost first:\n  main (pay.c:23:3)")] {
        let folder = Folder::new();
        folder.write("seed.wasm", with_dwarf(program(people)));
        folder.write(
            "fixpoint.toml",
            "format = 1\nstage0.wasm = 'seed.wasm'\ncompiler = { sources = ['seed.wasm'], args = [] }",
        );
        let (_, report) = folder.verify("", "broken");
        let message = report["checks"][0]["failures"][0]["message"].as_str().unwrap();
        assert!(message.contains(backtrace), "{message}");
    }
}

#[test]
fn a_source_map_beside_the_output_is_read_and_no_other_file_is() {
    let folder = Folder::new();
    let manifest = "format = 1\nstage0.wasm = 'p.wasm'\n[compiler]\nsources = ['p.wasm']\nargs = ['{output}']\n\
        isolate = true\nfiles = ['cc.sh', 'p.json']\nrunner = ['sh', 'cc.sh', '{module}']\n\
        [corpus]\nprograms = ['a.x']\nargs = ['{output}', '{input}']\n";
    folder.write("fixpoint.toml", manifest).write("a.x", "").write("a.out", "");
    folder.write("p.wasm", program(0)).write("p.json", map_file(&program(0)));
    folder.write("cc.sh", r#"cp p.wasm "$2"; cp p.json "$2.map""#);
    // The second time, the build comes from the cache.
    for _ in 0..2 {
        folder.run("bisect a.x").exits(1).says(DIVISION);
    }
    folder.write("cc.sh", r#"cp p.wasm "$2"; ln -s "$PWD/p.json" "$2.map""#);
    folder.run("bisect a.x").exits(1).says("share\n  main").never_says("pay.c");
}

#[test]
fn tables_that_are_malformed_give_no_place_and_no_error() {
    let folder = Folder::new();
    let damaged = with_custom_section(program(0), ".debug_line", b"\xff\xff\xff\x7fnonsense");
    folder.write("p.wasm", naming_map(with_custom_section(damaged, ".debug_info", b"\x07"), "gone.map"));
    folder.write("p.wasm.map", "{").run("run p.wasm").exits(1).says("innermost first:\n  share\n  main");
    // One entry, for the division: at line -4, and then in no file.
    let division = instructions(&program(0)).1[2].0 as i64;
    for (source, line) in [("\"pay.c\"", -4), ("null", 4)] {
        let entry = sourcemap::vlq::generate_vlq_segment(&[division, 0, line, 0]).unwrap();
        folder.write("p.wasm.map", format!(r#"{{"version":3,"sources":[{source}],"mappings":"{entry}"}}"#));
        folder.run("run p.wasm").exits(1).says("innermost first:\n  share\n  main");
    }
}
