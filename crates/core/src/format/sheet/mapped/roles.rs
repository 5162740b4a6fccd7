//! Checks a mapping, and parses the roles in it. It needs no sheet.

use encoding_rs::Encoding;

use super::pattern::Pattern;
use crate::{
    diagnostic::{
        Diagnostic, Diagnostics, FilePath, Problem, Site,
        characters::{normalize_name, trim},
    },
    format::{
        sheet::{
            columns::{ColumnHeading, SheetColumn, list_of_columns},
            directive::MAX_MAPPINGS,
        },
        sheet_mapping::SheetMapping,
        syntax::Syntax,
    },
    support::collections::HashMap,
};

/// In place of a column: the name of the tab.
pub(super) const TAB: &str = "(tab)";

/// What `values` gives in place of the item `ignore`. No cell has this text.
pub(super) const SKIPPED: &str = "\0";

/// A mapping without mistakes of its own.
#[derive(Debug)]
pub(crate) struct Mapping {
    pub(crate) sheet: FilePath,
    pub(super) syntax: Syntax,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) written: SheetMapping,
    /// The `sheet` key of its file.
    pub(super) site: Site,
    pub(super) tabs: Vec<(String, Site)>,
    pub(super) columns: Vec<ColumnRoles>,
    /// What to read in place of a cell's text.
    pub(super) values: Vec<(Meaning, HashMap<String, String>)>,
}

/// An entry of `columns`.
#[derive(Debug)]
pub(super) struct ColumnRoles {
    pub(super) name: String,
    pub(super) site: Site,
    pub(super) pattern: Option<Pattern>,
    /// It is empty if the column is ignored.
    pub(super) roles: Vec<Role>,
}

#[derive(Clone, Debug)]
pub(super) struct Role {
    pub(super) meaning: Meaning,
    /// Its unit and its number.
    pub(super) heading: ColumnHeading,
    /// Which value of the column's pattern has this role.
    pub(super) part: usize,
    /// The `gold` of `weight of gold`.
    pub(super) of: Option<String>,
    /// Whether it is `pick_rolls`.
    pub(super) is_of_pick: bool,
    /// Whether it is `item or table`.
    pub(super) may_be_table: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    Column(SheetColumn),
    /// Whether the row's `item` is an item or a table.
    Kind,
}

impl Role {
    /// Returns `None` for `ignore`.
    pub(super) fn parse(written: &str, part: usize) -> Result<Option<Self>, Problem> {
        let written = trim(written);
        if written == "#" || written.eq_ignore_ascii_case("ignore") {
            return Ok(None);
        }
        let named = written.match_indices(" of ").find_map(|(at, word)| {
            let heading = ColumnHeading::mapped(&written[..at]).ok()?;
            Some((heading, normalize_name(&written[at + word.len()..])))
        });
        let of = named.as_ref().map(|(_, name)| name.to_string());
        let kind = written
            .strip_prefix("kind")
            .filter(|number| number.len() < 3);
        let is_of_pick = written == "pick_rolls";
        let mixed = (written.strip_suffix(" or table"))
            .and_then(|item| ColumnHeading::mapped(item).ok())
            .filter(|heading| heading.column == SheetColumn::Item);
        let heading = match (named, kind) {
            (Some((heading, _)), _) => Ok(heading),
            // It takes a number as `item` does.
            (_, Some(number)) => ColumnHeading::mapped(&format!("item{number}")),
            _ if is_of_pick => ColumnHeading::mapped("rolls"),
            _ => mixed.map_or_else(|| ColumnHeading::mapped(written), Ok),
        };
        let heading = heading.map_err(|_| {
            Problem::new(format!("`{written}` is not a role"))
                .help(format!(
                    "{}, `item or table`, `kind`, `pick_rolls` and `ignore`",
                    list_of_columns()
                ))
                .suggest(SheetColumn::suggest(written))
        })?;
        if of.is_some() && (heading.column.is_body() || !heading.column.can_be_numbered()) {
            let problem = Problem::new(format!("`{}` cannot be that of one item", heading.column));
            return Err(problem.help("write a role such as `weight of gold`, or `chance (%) of *`"));
        }
        Ok(Some(Self {
            meaning: kind.map_or(Meaning::Column(heading.column), |_| Meaning::Kind),
            heading,
            part,
            of,
            is_of_pick,
            may_be_table: mixed.is_some(),
        }))
    }
}

impl ColumnRoles {
    fn parse(name: &str, written: &str, site: Site) -> Result<Self, Diagnostic> {
        let error = |problem| site.error(problem);
        let (pattern, parts) = match written.contains('<') {
            true => Pattern::parse(written).map(|(pattern, parts)| (Some(pattern), parts)),
            false => Ok((None, vec![written])),
        }
        .map_err(error)?;
        let mut roles = Vec::new();
        for (part, text) in parts.into_iter().enumerate() {
            for role in text.split(" & ") {
                roles.extend(Role::parse(role, part).map_err(error)?);
            }
        }
        let is_list = pattern.as_ref().is_some_and(Pattern::is_list);
        if is_list
            && roles
                .iter()
                .any(|role| !role.heading.column.can_be_numbered())
        {
            let problem = Problem::new("a list cannot hold a `source`, an `in_table` or a `die`");
            return Err(error(problem));
        }
        Ok(Self {
            name: normalize_name(name).into_owned(),
            site,
            pattern,
            roles,
        })
    }
}

impl Mapping {
    pub(crate) fn new(written: &SheetMapping, site: Site) -> Result<Self, Diagnostics> {
        let mut errors = Vec::new();
        let mut columns = Vec::new();
        for (name, role) in written.columns.iter().take(MAX_MAPPINGS) {
            match ColumnRoles::parse(name, role, site.key("columns").name(name)) {
                Ok(column) => columns.push(column),
                Err(error) => errors.push(error),
            }
        }
        let mut values = Vec::new();
        for (name, texts) in written.values.iter().take(MAX_MAPPINGS) {
            let texts = texts.iter().map(|(old, new)| {
                let new = match trim(&new.to_string()) {
                    "ignore" if name == "item" || name == "table" => SKIPPED.to_owned(),
                    new => new.to_owned(),
                };
                (trim(old).to_owned(), new)
            });
            let problem = match Role::parse(name, 0) {
                Ok(Some(role)) if name == "kind" || name == role.heading.column.name() => {
                    values.push((role.meaning, texts.collect()));
                    continue;
                }
                Ok(_) => Problem::new(format!("`{name}` is not the plain name of a role"))
                    .help("write a role without its unit or number, such as `item` or `chance`"),
                Err(problem) => problem,
            };
            errors.push(site.key("values").name(name).key_error(problem));
        }

        let mut check = |key, is_valid: bool, message: &str| {
            if !is_valid {
                errors.push(site.key(key).error(Problem::new(message)));
            }
        };
        let too_many = format!(
            "a mapping can name at most {MAX_MAPPINGS} columns; use `*`, or a range such as `C:H`"
        );
        check("columns", written.columns.len() <= MAX_MAPPINGS, &too_many);
        let label = written.encoding.as_deref();
        let encoding = label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        check(
            "encoding",
            encoding.is_some() == label.is_some(),
            "this is not a known encoding, such as `gbk`, `big5`, `shift_jis`, `euc-kr` or `windows-1252`",
        );
        let header = written.header_row.unwrap_or(0);
        let is_below = |row: Option<u32>| row.is_none_or(|row| row > header);
        check(
            "first_row",
            is_below(written.first_row),
            "rows count from 1, and `first_row` must be below the headers",
        );
        let is_last = is_below(written.last_row)
            && written
                .last_row
                .is_none_or(|last| Some(last) >= written.first_row);
        check("last_row", is_last, "`last_row` is above the first row");

        let (sheet, syntax) = match sheet_path(&written.path, site.file()) {
            Ok(found) => found,
            Err(problem) => {
                errors.push(site.key("path").error(problem));
                return Err(errors.into_iter().collect());
            }
        };
        let one = written.tab.iter().map(|tab| (tab, site.key("tab")));
        let more = written.tabs.iter().enumerate();
        let more = more.map(|(index, tab)| (tab, site.key("tabs").index(index)));
        let tabs: Vec<_> = (one.chain(more))
            .map(|(tab, site)| (normalize_name(tab).into_owned(), site))
            .collect();
        if let Some((_, site)) = tabs.first().filter(|_| !syntax.is_workbook()) {
            errors.push(site.error(Problem::new("a CSV file has no tabs")));
        }
        if !errors.is_empty() {
            return Err(errors.into_iter().collect());
        }
        Ok(Self {
            sheet,
            syntax,
            encoding,
            written: written.clone(),
            site,
            tabs,
            columns,
            values,
        })
    }

    pub(super) fn values_of(&self, meaning: Meaning) -> Option<&HashMap<String, String>> {
        let found = self.values.iter().find(|(own, _)| *own == meaning);
        found.map(|(_, texts)| texts)
    }
}

fn sheet_path(written: &str, owner: FilePath) -> Result<(FilePath, Syntax), Problem> {
    let path = owner.resolve(written).map_err(|problem| {
        problem.help(
            "a game reads only what is under its asset root, so put the sheet or a link to its \
             folder there; the `loot` command also takes a --root",
        )
    })?;
    match Syntax::of_sheet(path.file).filter(|_| path.file != owner) {
        _ if path.name.is_some() => {
            Err(Problem::new("`path` takes a whole file").help("name a tab under `tab`"))
        }
        Some(syntax) => Ok((path.file, syntax)),
        None => Err(
            Problem::new(format!("`{written}` is not a sheet that can be read"))
                .help("its name must end in .xlsx, .xlsm, .ods, .csv, .tsv or .txt"),
        ),
    }
}
