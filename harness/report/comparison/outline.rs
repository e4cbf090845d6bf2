//! A comparison in; out, its sections in order, for any renderer. Their text is not yet escaped.

use super::{Both, BuiltBy, Comparison, Measured, Move, Ranking, Rewrite, Side, Spread, Timing, Unit};
use crate::report::gate::Table;
use crate::support::text::{clip, count, counted, grouped, one_line};

/// The characters of a name that a table keeps.
const WIDEST_NAME: usize = 72;
const DETAIL_LINES: usize = 8;

pub(super) struct Section {
    pub title: String,
    /// Whether a reader must see it, and it may not be folded away.
    pub is_vital: bool,
    pub body: Body,
}

pub(super) enum Body {
    /// With a bar for each row, from -1 to 1, where less is better.
    Figures(Table, Vec<f64>),
    /// Each a line, and some lines of detail.
    Items(Vec<(String, String)>),
}

/// How many rows the lists may have.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// For each half of a ranking.
    pub ranks: usize,
    pub items: usize,
}

/// What is compared with what.
pub(super) fn sides(comparison: &Comparison) -> String {
    let describe = |side: &Side| match &side.commit {
        Some(hash) if !hash.starts_with(&side.name) => format!("{} ({})", clip(&side.name), &hash[..7]),
        _ => clip(&side.name),
    };
    format!("base: {}; head: {}", describe(&comparison.sides.base), describe(&comparison.sides.head))
}

/// The sections that have anything to say.
pub(super) fn sections(comparison: &Comparison, room: Room) -> Vec<Section> {
    let inputs = |detail: &dyn Fn(&Measured) -> Option<String>| {
        let all = comparison.programs.iter().chain([&comparison.compiler]);
        all.filter_map(|input| Some((input.name.clone(), detail(input)?))).collect::<Vec<_>>()
    };
    let built_by = |side| inputs(&|input| input.not_built.clone().filter(|_| input.built_by == side));
    let worded = |input: &Measured| (input.diagnostics_changed && !input.code_changed).then(String::new);
    let is_unranked = |input: &Measured| {
        let has_figures = input.run_fuel.head.is_some() || input.size.base != input.size.head;
        input.code_changed
            && input.built_by == BuiltBy::Both
            && input.behaviour.is_none()
            && !input.unfinished
            && !has_figures
    };
    let lists = [
        ("Only the base builds", built_by(BuiltBy::Base)),
        ("Only the head builds", built_by(BuiltBy::Head)),
        ("Neither side builds", built_by(BuiltBy::Neither)),
        ("Neither side finishes", inputs(&|input| input.unfinished.then(String::new))),
        ("Changed, at the same size", inputs(&|input| is_unranked(input).then(String::new))),
        ("Only the diagnostics changed", inputs(&worded)),
    ];
    let totals = Vec::from_iter(comparison.totals.iter().map(|total| (total.label(), total.values)));
    let mut sections = vec![
        items("Behaviour changed", true, inputs(&|input| input.behaviour.clone()), room.items),
        items("Over budget", true, over_budget(comparison), room.items),
        Section { title: "Totals".to_owned(), is_vital: true, body: figures(&totals, Both::share) },
        times(&comparison.times, room),
    ];
    sections.extend(lists.map(|(title, list)| items(title, true, list, room.items)));
    sections.extend(comparison.rankings.iter().map(|it| ranking(it, room)));
    let rewrites = comparison.instructions.iter().take(room.ranks).map(rewrite).collect();
    sections.push(items("Commonest changes of instruction", false, rewrites, room.ranks));
    let notes = comparison.notes.iter().map(|note| (note.clone(), String::new())).collect();
    sections.push(items("Notes", true, notes, usize::MAX));
    sections.retain(|section| match &section.body {
        Body::Figures(table, _) => !table.rows.is_empty(),
        Body::Items(items) => !items.is_empty(),
    });
    sections
}

fn items(title: &str, is_vital: bool, all: Vec<(String, String)>, most: usize) -> Section {
    let bounded = |(line, detail): &(String, String)| {
        (clip(line), Vec::from_iter(detail.lines().take(DETAIL_LINES).map(clip)).join("\n"))
    };
    let mut shown = Vec::from_iter(all.iter().take(most).map(bounded));
    if all.len() > most {
        shown.push((format!("... and {} more, which `--json FILE` lists", all.len() - most), String::new()));
    }
    Section { title: title.to_owned(), is_vital, body: Body::Items(shown) }
}

fn over_budget(comparison: &Comparison) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for budget in &comparison.budgets {
        for total in &budget.passed_by {
            let grown = format!("{} ({})", total.values.signed(), total.values.percent());
            let allowed = format!("`{}` allows {}", budget.figure, budget.allowed);
            lines.push((format!("{}: {grown}, and {allowed}", total.label()), String::new()));
        }
    }
    lines
}

fn figures(rows: &[(String, Both<u64>)], length: fn(Both<u64>) -> f64) -> Body {
    let cells = |(name, values): &(String, Both<u64>)| {
        vec![name.clone(), grouped(values.base), grouped(values.head), values.signed(), values.percent()]
    };
    let columns = ["", "base", "head", "change", ""].map(String::from).into();
    let lengths = rows.iter().map(|(_, values)| length(*values));
    Body::Figures(Table { columns, rows: rows.iter().map(cells).collect() }, bars(lengths.collect()))
}

/// `lengths` as shares of the longest that is finite.
fn bars(lengths: Vec<f64>) -> Vec<f64> {
    let longest =
        lengths.iter().filter(|it| it.is_finite()).fold(f64::MIN_POSITIVE, |most, it| it.abs().max(most));
    lengths.iter().map(|length| (length / longest).clamp(-1.0, 1.0)).collect()
}

fn ranking(ranking: &Ranking, room: Room) -> Section {
    let row = |Move { name, within, values }: &Move| {
        let place = match within {
            None => String::new(),
            Some((1, input)) => format!(" in {}", input.rsplit('/').next().unwrap_or(input)),
            Some((inputs, _)) => format!(" in {}", count(*inputs, "input")),
        };
        (narrow(&format!("{name}{place}")), *values)
    };
    let moves = ranking.losses.iter().take(room.ranks).chain(ranking.gains.iter().take(room.ranks));
    let (unit, length): (_, fn(Both<u64>) -> f64) = match ranking.by {
        Unit::Program => ("program", Both::share),
        Unit::Function => ("function", |values| values.growth() as f64),
    };
    let mut title = format!("{}, by {unit}", ranking.figure.words());
    title[..1].make_ascii_uppercase();
    Section { title, is_vital: false, body: figures(&Vec::from_iter(moves.map(row)), length) }
}

fn narrow(name: &str) -> String {
    let name = one_line(name);
    match name.char_indices().nth(WIDEST_NAME) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name.into_owned(),
    }
}

/// The wholes, and then the inputs whose difference is beyond their spread.
fn times(times: &[Timing], room: Room) -> Section {
    let share = |timing: &Timing| timing.seconds.head.median / timing.seconds.base.median.max(1e-6) - 1.0;
    let (mut shown, mut parts): (Vec<&Timing>, Vec<&Timing>) = times.iter().partition(|it| it.name.is_none());
    parts.retain(|timing| !timing.within_spread);
    parts.sort_by(|one, other| share(other).abs().total_cmp(&share(one).abs()));
    shown.extend(parts.into_iter().take(room.ranks));
    let spread =
        |it: Spread| format!("{:.1} ({:.1} to {:.1})", 1e3 * it.median, 1e3 * it.least, 1e3 * it.most);
    let cells = |timing: &&Timing| {
        let work = timing.figure.words().replace(" fuel", "");
        let name = narrow(&format!("{work} {}", timing.name.as_deref().unwrap_or("all that was timed")));
        let judged = if timing.within_spread { "within the spread" } else { "beyond the spread" };
        let Both { base, head } = timing.seconds.map(|it| spread(*it));
        vec![name, base, head, format!("{:+.1}%", 100.0 * share(timing)), judged.to_owned()]
    };
    let columns = ["", "base", "head", "change", ""].map(String::from).into();
    let lengths = shown.iter().map(|timing| if timing.within_spread { 0.0 } else { share(timing) });
    Section {
        title: "CPU time in ms, where there is no fuel: median (least to most)".to_owned(),
        is_vital: true,
        body: Body::Figures(
            Table { columns, rows: shown.iter().map(cells).collect() },
            bars(lengths.collect()),
        ),
    }
}

fn rewrite(rewrite: &Rewrite) -> (String, String) {
    let what = match rewrite.opcodes.map(|opcodes| opcodes.join(" ")) {
        Both { base, head } if base == head => format!("other operands for {base}"),
        Both { base, head } if base.is_empty() => format!("added {head}"),
        Both { base, head } if head.is_empty() => format!("removed {base}"),
        Both { base, head } => format!("{base} became {head}"),
    };
    let marked =
        |mark, lines: &[String]| (!lines.is_empty()).then(|| format!("\n{mark} {}", lines.join("; ")));
    let lines = [marked('-', &rewrite.example.base), marked('+', &rewrite.example.head)];
    let lines: String = lines.into_iter().flatten().collect();
    let example = format!("as in {} of {}:{lines}", one_line(&rewrite.function), rewrite.program);
    (format!("{}: {what}", counted(rewrite.places, "place")), example)
}
