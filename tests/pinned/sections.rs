//! The text form of pinned results: a `== title` line, then the lines of that section.

/// Splits a fixture into its titles, each with its lines.
pub fn parse(fixture: &str) -> Vec<(&str, Vec<&str>)> {
    let mut sections: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in fixture.lines() {
        match line.strip_prefix("== ") {
            Some(title) => sections.push((title, Vec::new())),
            None => sections.last_mut().expect("a title").1.push(line),
        }
    }
    sections
}

/// The count of differences, and the first few.
pub fn summary(differences: &[String]) -> String {
    let shown = &differences[..differences.len().min(8)];
    format!(
        "{} results differ from the release. The first:\n\n{}",
        differences.len(),
        shown.join("\n\n")
    )
}

/// The lines of one section.
pub fn find<'a>(fixture: &'a str, title: &str) -> Vec<&'a str> {
    let section = parse(fixture).into_iter().find(|(own, _)| *own == title);
    section.unwrap_or_else(|| panic!("no section `{title}`")).1
}
