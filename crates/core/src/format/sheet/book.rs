//! Joins the tabs and the directives of a file into one document.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::ops::Range;

use super::{
    cells::{SheetRow, SheetTab},
    checks,
    columns::{HeaderList, SheetColumn, SheetColumns},
    directive::{self, Directive, DirectiveKind, MAX_MAPPINGS},
    header::{self, RuleRow, SheetHeader},
    layout::{GroupKind, RowGroup, SheetLayout, group_key},
    report::SheetReport,
    row::RowReader,
    rows,
    settings::Setting,
};
use crate::{
    diagnostic::{
        Problem, Site, SpanTree,
        characters::{loose_name, normalize_name},
        did_you_mean,
    },
    format::{deserializer::deserialize, document::Document, rule::Rule},
    support::collections::{HashMap, HashSet, IndexMap},
};

/// Where the `# group:` directives are in the file's spans. It is not a key of a document.
const GROUPS_KEY: &str = "groups";

pub struct SheetBook<'a> {
    layouts: Vec<SheetLayout<'a>>,
    /// The document's tables. `None` is its `drops`. One table of a tab may have several names.
    tables: IndexMap<Option<String>, TablePlace>,
    settings: Setting,
    /// The `# group:` directives, by their layout and the name of their group.
    groups: IndexMap<(Option<usize>, String), Setting>,
}

#[derive(Clone, Copy, PartialEq)]
struct TablePlace {
    layout: usize,
    table: usize,
}

/// A directive and the layout that it is in. One from a tab that has only comments has none, and
/// applies to every tab.
type PlacedDirective = (Option<usize>, Directive);

impl<'a> SheetBook<'a> {
    pub fn read(
        tabs: &'a [SheetTab<'a>],
        custom: &SheetColumns,
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let (tabs, directives) = split_directives(tabs, custom, report);
        if tabs.is_empty() {
            let problem = Problem::new("the workbook has no tab with drops").help(
                "a tab needs a row of headers, such as `item` and `weight`, and a row below it; \
                 hidden tabs, and those whose name starts with `#`, are skipped",
            );
            report.error(&(0..0), problem);
            return None;
        }
        let layouts = read_layouts(&tabs, &directives, custom, report)?;
        Some(Self::new(layouts, &directives, report))
    }

    pub(super) fn new(
        layouts: Vec<SheetLayout<'a>>,
        directives: &[PlacedDirective],
        report: &mut SheetReport<'_>,
    ) -> Self {
        let tables = name_tables(&layouts, report);
        let goal_table = |layout: Option<usize>| {
            let layout = &layouts[layout?];
            let is_named = layouts.len() > 1 && layout.tables.contains_key(&None);
            layout.tab.filter(|_| is_named).map(|tab| tab.as_str())
        };
        let placed = directives
            .iter()
            .map(|(layout, directive)| (directive, goal_table(*layout)));
        let settings = Setting::of_document(placed, report);
        let groups = read_groups(&layouts, directives, report);
        Self {
            layouts,
            tables,
            settings,
            groups,
        }
    }

    /// For a mapping file that has `drops` of its own. The sheet's table becomes `#sheet`, unless
    /// it has a name already.
    pub(super) fn name_own_table(&mut self) {
        if let Some(place) = self.tables.shift_remove(&None)
            && !self.tables.values().any(|other| *other == place)
        {
            self.tables.entry(Some("sheet".to_owned())).or_insert(place);
        }
    }

    /// What has an error is reported and left out.
    pub(super) fn document(&self, root: &Site, report: &mut SheetReport<'_>) -> Document {
        let mut document: Document = read_setting(&self.settings, root, report);
        let choices: Vec<Rule> = (self.groups.values().enumerate())
            .map(|(index, keys)| read_setting(keys, &root.key(GROUPS_KEY).index(index), report))
            .collect();
        let names = self.names();
        let readers = self.readers(&names);
        for (name, place) in &self.tables {
            let mut rules = Vec::new();
            for group in self.row_groups(*place) {
                let choice = self
                    .directive_of(*place, group)
                    .map(|index| choices[index].clone());
                rules.push(readers[place.layout].group(group, choice.unwrap_or_default(), report));
            }
            match name {
                None => document.drops = Some(rules),
                Some(name) => {
                    document.tables.insert(name.clone(), rules);
                }
            }
        }
        // An included file may list both spellings.
        if document.include.is_empty() {
            self.warn_about_item_spellings(report);
        }
        document
    }

    /// The compiler compares the items of one table. This compares those of different tables.
    fn warn_about_item_spellings(&self, report: &mut SheetReport<'_>) {
        let mut seen = HashMap::default();
        for (index, layout) in self.layouts.iter().enumerate() {
            for (name, table) in &layout.tables {
                for rule in table.groups.iter().flat_map(|group| &group.rows) {
                    let Some(cell) = layout.header.cell(*rule, SheetColumn::Item) else {
                        continue;
                    };
                    let key = loose_name(&cell.text);
                    if key == "nothing" || checks::is_placeholder(&key) {
                        continue;
                    }
                    let place = (index, name);
                    let (first, first_place) = *seen.entry(key).or_insert((&cell.text, place));
                    if first_place != place && normalize_name(first) != normalize_name(&cell.text) {
                        let problem = Problem::two_spellings(&cell.text, first, "items");
                        report.warn(&cell.bytes, problem);
                    }
                }
            }
        }
    }

    /// Finds the cell that each key of the document came from.
    pub(super) fn spans(&self) -> SpanTree {
        let names = self.names();
        let readers = self.readers(&names);
        let mut root = self.settings.spans.clone();
        root.value = self.layouts[0].header.row.bytes.clone();
        let mut tables = SpanTree::new(root.value.clone());
        for (name, place) in &self.tables {
            let mut rules =
                SpanTree::new(self.layouts[place.layout].tables[place.table].bytes.clone());
            rules.key = name.as_ref().map(|_| rules.value.clone());
            for group in self.row_groups(*place) {
                let choice = self
                    .directive_of(*place, group)
                    .map(|index| &self.groups[index].spans);
                rules
                    .entries
                    .push(readers[place.layout].group_spans(group, choice));
            }
            if let Some(first) = rules.entries.first() {
                rules.value = first.value.clone();
            }
            match name {
                None => root.fields.insert("drops".to_owned(), rules),
                Some(name) => tables.fields.insert(name.clone(), rules),
            };
        }
        let groups = SpanTree {
            entries: self
                .groups
                .values()
                .map(|keys| keys.spans.clone())
                .collect(),
            ..SpanTree::default()
        };
        root.fields.insert("tables".to_owned(), tables);
        root.fields.insert(GROUPS_KEY.to_owned(), groups);
        root
    }

    /// The only layout of a CSV file.
    pub fn first_layout(&self) -> &SheetLayout<'a> {
        &self.layouts[0]
    }

    /// The rules of a table. `None` is the document's `drops`.
    pub fn table(&self, name: Option<&str>) -> Option<&[RowGroup<'a>]> {
        Some(self.row_groups(*self.tables.get(&name.map(str::to_owned))?))
    }

    fn names(&self) -> HashSet<&str> {
        self.tables.keys().filter_map(Option::as_deref).collect()
    }

    fn readers<'s>(&'s self, names: &'s HashSet<&'s str>) -> Vec<RowReader<'s>> {
        self.layouts
            .iter()
            .map(|layout| RowReader::new(layout, names))
            .collect()
    }

    fn row_groups(&self, place: TablePlace) -> &[RowGroup<'a>] {
        &self.layouts[place.layout].tables[place.table].groups
    }

    /// The index of a group's directive. One in its own tab overrides one for every tab.
    fn directive_of(&self, place: TablePlace, group: &RowGroup<'_>) -> Option<usize> {
        [Some(place.layout), None]
            .into_iter()
            .filter(|_| group.kind != GroupKind::Alone)
            .find_map(|layout| self.groups.get_index_of(&(layout, group.name.clone())))
    }
}

fn read_setting<T: serde::de::DeserializeOwned + Default>(
    setting: &Setting,
    site: &Site,
    report: &mut SheetReport<'_>,
) -> T {
    let (value, diagnostics) =
        deserialize(&setting.tree, site).unwrap_or_else(|errors| (T::default(), errors));
    report.add(diagnostics);
    value
}

/// Returns the tabs that have drops, and all directives.
fn split_directives<'a>(
    tabs: &'a [SheetTab<'a>],
    custom: &SheetColumns,
    report: &mut SheetReport<'_>,
) -> (Vec<&'a SheetTab<'a>>, Vec<PlacedDirective>) {
    let mut with_drops = Vec::new();
    let mut directives = Vec::new();
    let rows = tabs.iter().flat_map(|tab| &tab.rows);
    let all: Vec<_> = rows.filter_map(Directive::parse).collect();
    let columns = directive::with_mappings(custom, &all);
    for tab in tabs {
        let mut found = Vec::new();
        let mut first_row = None;
        for row in &tab.rows {
            if let Some(directive) = Directive::parse(row) {
                found.push(directive);
            } else if let Some(problem) = directive::check_near_miss(row) {
                report.warn(&row.cells[0].bytes, problem);
            } else if row.comment().is_none_or(str::is_empty) {
                first_row = first_row.or(Some(row));
            }
        }
        let mut has_drops = tab.name.is_none() || first_row.is_some();
        if let (Some(name), Some(row)) = (tab.name, first_row) {
            let skipped = |why: &str, help: &str| {
                Problem::new(format!("the tab `{name}` {why}, so it is not read"))
                    .help(format!("{help}; to confirm, start its name with `#`"))
            };
            if tab.is_hidden && header::has_clear_headers(tab, &columns) {
                if header::has_numbers(tab, &columns) {
                    report.warn(&row.bytes, skipped("is hidden", "to read it, show it"));
                }
                continue;
            } else if tab.is_hidden {
                has_drops = false;
            } else if header::is_prose(tab, &columns) {
                let help = "if it has drops, give it a header such as `item`";
                report.warn(&row.bytes, skipped("has no column of items", help));
                has_drops = false;
            }
        }
        let layout = has_drops.then_some(with_drops.len());
        directives.extend(found.into_iter().map(|directive| (layout, directive)));
        with_drops.extend(has_drops.then_some(tab));
    }
    (with_drops, directives)
}

fn read_layouts<'a>(
    tabs: &[&'a SheetTab<'a>],
    directives: &[PlacedDirective],
    custom: &SheetColumns,
    report: &mut SheetReport<'_>,
) -> Option<Vec<SheetLayout<'a>>> {
    let mut defined = Vec::new();
    let mut mappings: HashMap<Option<usize>, Vec<&Directive>> = HashMap::default();
    for (layout, directive) in directives {
        if !defined.contains(&directive.kind) {
            defined.push(directive.kind);
        }
        if directive.kind == DirectiveKind::Columns {
            mappings.entry(*layout).or_default().push(directive);
        }
    }
    let mappings_in = |layout| mappings.get(&layout).into_iter().flatten().copied();
    let mut headers = Vec::new();
    let mut all_rows = Vec::new();
    for (index, &tab) in tabs.iter().enumerate() {
        let columns =
            directive::with_mappings(custom, mappings_in(None).chain(mappings_in(Some(index))));
        let row = SheetHeader::row_of(tab, &columns);
        // A mistake in a mapping would also be reported as a missing column.
        if check_mappings(
            mappings_in(Some(index)),
            &header_list(row.as_slice()),
            report,
        ) {
            headers.push(SheetHeader::find(tab, &columns, &defined, report));
        } else {
            headers.push(None);
        }
        all_rows.extend(row);
    }
    let texts = header_list(&all_rows);
    let mut is_valid = check_mappings(mappings_in(None), &texts, report);
    for mapping in &custom.0 {
        let bytes = all_rows.first().map_or(0..0, |row| row.bytes.clone());
        is_valid &= check_header_exists(&mapping.header, &texts, &bytes, report);
    }
    if !is_valid {
        return None;
    }

    let layouts: Vec<_> = (tabs.iter().zip(headers))
        .map(|(tab, header)| {
            let header = header?;
            let below = rows::below_headers(&header, tab, report);
            let rows = rows::with_rules(&header, below, tab.end, report);
            let rules: Vec<_> = rows.iter().map(|row| RuleRow { row, slot: 0 }).collect();
            SheetLayout::read(tab.name, header, &rules, report)
        })
        .collect();
    if layouts.iter().all(Option::is_some) {
        return layouts.into_iter().collect();
    }
    // The other tabs are still read, for their errors.
    let no_names = HashSet::default();
    for layout in layouts.iter().flatten() {
        let reader = RowReader::new(layout, &no_names);
        for group in layout.tables.values().flat_map(|table| &table.groups) {
            reader.group(group, Rule::default(), report);
        }
    }
    None
}

fn header_list<'a>(rows: &[&'a SheetRow<'a>]) -> HeaderList<'a> {
    let cells = rows.iter().flat_map(|row| &row.cells);
    HeaderList::new(cells.map(|cell| &*cell.text).collect())
}

/// Returns `true` if each mapping names a column, and one of `headers`.
fn check_mappings<'d>(
    directives: impl Iterator<Item = &'d Directive>,
    headers: &HeaderList<'_>,
    report: &mut SheetReport<'_>,
) -> bool {
    let errors_before = report.error_count;
    for (index, entry) in directives.flat_map(Directive::mappings).enumerate() {
        if index == MAX_MAPPINGS {
            report.error(
                &entry.bytes,
                Problem::new(format!("a sheet can map at most {MAX_MAPPINGS} headers")),
            );
            break;
        } else if entry.value.is_empty() {
            let problem = Problem::new(format!("`{}` is not mapped to a column", entry.key));
            let help = "write a header and its column, as in `Prize=item`, or `Owner=ignore`";
            report.error(&entry.bytes, problem.help(help));
        } else if let Err(error) = entry.heading() {
            report.error(&entry.bytes, Problem::new(error.to_string()));
        } else {
            check_header_exists(&entry.key, headers, &entry.bytes, report);
        }
    }
    report.error_count == errors_before
}

fn check_header_exists(
    mapped: &str,
    headers: &HeaderList<'_>,
    bytes: &Range<usize>,
    report: &mut SheetReport<'_>,
) -> bool {
    let exists = headers.contains(mapped);
    if !exists {
        let problem = Problem::new(format!("the sheet has no header `{mapped}`"));
        report.error(
            bytes,
            problem.suggest(did_you_mean(mapped, &headers.written)),
        );
    }
    exists
}

fn name_tables(
    layouts: &[SheetLayout<'_>],
    report: &mut SheetReport<'_>,
) -> IndexMap<Option<String>, TablePlace> {
    let mut named = Vec::new();
    for (index, layout) in layouts.iter().enumerate() {
        for (table, name) in layout.tables.keys().enumerate() {
            let place = TablePlace {
                layout: index,
                table,
            };
            if name.is_some() || layouts.len() == 1 {
                named.push((name.clone(), place));
            }
            if name.is_none() {
                named.extend(layout.tab.map(|tab| (Some(tab.to_string()), place)));
                // This name is an extra, so it is left out if it cannot be used.
                let source = (layout.only_source.as_ref()).map(|source| source.text.clone());
                let is_usable = |name: &String| !name.is_empty() && !name.contains('#');
                if source.as_ref().is_some_and(is_usable) && !layout.tables.contains_key(&source) {
                    named.push((source, place));
                }
            }
        }
    }
    let mut first_tabs = HashMap::default();
    let mut shared = HashSet::default();
    for (name, place) in &named {
        if *first_tabs.entry(name).or_insert(place.layout) != place.layout {
            shared.insert(name);
        }
    }
    let mut tables = IndexMap::default();
    let mut warned = HashSet::default();
    for (name, place) in &named {
        let layout = &layouts[place.layout];
        let bytes = &layout.tables[place.table].bytes;
        let mut full_name = name.clone();
        if let (Some(tab), Some(own)) =
            (layout.tab, name.as_ref().filter(|_| shared.contains(name)))
        {
            full_name = Some(format!("{tab}/{own}"));
            if first_tabs[name] != place.layout && warned.insert(place.layout) {
                let other = layouts[first_tabs[name]].tab.as_deref().unwrap_or_default();
                let problem = Problem::new(format!(
                    "the tab `{other}` has a table `{own}` too, so they are called `{other}/{own}` and `{tab}/{own}`"
                ));
                let help = "for one table, move its rows to one tab; to confirm, give a mapping \
                            file the column `\"(tab)\": \"source\"`";
                report.warn(bytes, problem.help(help));
            }
        }
        if *tables.entry(full_name).or_insert(*place) != *place {
            let name = name.as_deref().unwrap_or_default();
            let problem = Problem::new(format!("the sheet has a table `{name}` already"));
            report.error(bytes, problem.help("rename one of them"));
        }
    }
    tables
}

fn read_groups(
    layouts: &[SheetLayout<'_>],
    directives: &[PlacedDirective],
    report: &mut SheetReport<'_>,
) -> IndexMap<(Option<usize>, String), Setting> {
    let mut existing = HashSet::default();
    for (index, layout) in layouts.iter().enumerate() {
        let groups = layout.tables.values().flat_map(|table| &table.groups);
        for group in groups.filter(|group| group.kind != GroupKind::Alone) {
            existing.extend([Some(index), None].map(|layout| (layout, group.name.as_str())));
        }
    }
    let mut groups = IndexMap::default();
    for (layout, directive) in directives {
        if directive.kind != DirectiveKind::Group {
            continue;
        }
        let name = group_key(&directive.name);
        let problem = if !existing.contains(&(*layout, name.as_str())) {
            Problem::new(match name.as_str() {
                "" => "this names no group, and no row has a weight without a `group`".to_owned(),
                _ => format!("no row is in the group `{}`", directive.name),
            })
            .help("start with a name from the `group` column, as in `# group: satchel, rolls=3`")
        } else if groups
            .insert((*layout, name), Setting::of(directive))
            .is_some()
        {
            Problem::new("this group has a `# group:` row already").help("join the two")
        } else {
            continue;
        };
        report.error(&directive.bytes, problem);
    }
    groups
}
