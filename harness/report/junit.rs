//! A report in, JUnit XML out: a suite for each check, and a case for each thing checked.
//! It keeps to `junit-10.xsd`, which Jenkins's xUnit plug-in enforces.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::gate::{Check, Failure, Report, Status};
use crate::support::text::printable;

type Xml = Writer<Vec<u8>>;

/// The report as JUnit XML.
pub fn render(report: &Report) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let name = if report.partial { "fixpoint (partial)" } else { "fixpoint" };
    xml.create_element("testsuites")
        .with_attributes(attributes(&counts(name, &report.checks, report.seconds)))
        .write_inner_content(|xml| report.checks.iter().try_for_each(|check| suite(xml, check)))?;
    Ok(xml.into_inner())
}

fn is_skipped(check: &Check) -> bool {
    matches!(check.status, Status::Skipped | Status::NotConfigured)
}

/// A check that names no cases of its own is one case.
fn case_count(check: &Check) -> usize {
    (check.passed.len() + check.failures.len()).max(1)
}

fn counts(name: &str, checks: &[Check], seconds: f64) -> Vec<(&'static str, String)> {
    let total = |count: fn(&Check) -> usize| checks.iter().map(count).sum::<usize>().to_string();
    vec![
        ("name", name.to_owned()),
        ("tests", total(case_count)),
        ("failures", total(|check| check.failures.len())),
        ("errors", "0".to_owned()),
        ("time", format!("{seconds:.3}")),
    ]
}

fn attributes<'a>(pairs: &'a [(&'static str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().map(|(name, value)| (*name, value.as_str()))
}

fn suite(xml: &mut Xml, check: &Check) -> io::Result<()> {
    let mut counts = counts(check.name, std::slice::from_ref(check), check.seconds);
    // The schema allows this count on a suite, but not on the root.
    counts.push(("skipped", usize::from(is_skipped(check)).to_string()));
    let element = xml.create_element("testsuite").with_attributes(attributes(&counts));
    element.write_inner_content(|xml| cases(xml, check)).map(drop)
}

fn cases(xml: &mut Xml, check: &Check) -> io::Result<()> {
    let names = |name: &str| [("name", legal(name)), ("classname", format!("fixpoint.{}", check.name))];
    for name in &check.passed {
        xml.create_element("testcase").with_attributes(attributes(&names(name))).write_empty()?;
    }
    for failure in &check.failures {
        let names = names(&failure.subject);
        let case = xml.create_element("testcase").with_attributes(attributes(&names));
        case.write_inner_content(|xml| failed(xml, failure))?;
    }
    if check.passed.is_empty() && check.failures.is_empty() {
        let names = names(check.name);
        let case = xml.create_element("testcase").with_attributes(attributes(&names));
        match is_skipped(check) {
            true => case.write_inner_content(|xml| skipped(xml, &check.summary))?,
            false => case.write_empty()?,
        };
    }
    Ok(())
}

fn skipped(xml: &mut Xml, reason: &str) -> io::Result<()> {
    xml.create_element("skipped").with_attribute(("message", &*legal(reason))).write_empty().map(drop)
}

fn failed(xml: &mut Xml, failure: &Failure) -> io::Result<()> {
    let pairs = [("type", failure.verdict.to_string()), ("message", legal(&failure.headline()))];
    let body = legal(&format!("{}\nnext: {}", failure.message, failure.next));
    let element = xml.create_element("failure").with_attributes(attributes(&pairs));
    element.write_text_content(BytesText::new(&body)).map(drop)
}

/// XML 1.0 cannot hold most control characters, U+FFFE or U+FFFF, even escaped.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
