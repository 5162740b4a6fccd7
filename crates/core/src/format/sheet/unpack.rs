//! Unpacks a workbook into the values of its cells, with `calamine`.

mod ods;
mod tab;
mod xlsx;

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

pub(super) use self::tab::UnpackedTab;
use self::tab::{SizeLimit, damaged};
use crate::{Limit, diagnostic::Problem};

/// A tab whose name is not wanted has no cells.
pub(super) fn tabs(
    bytes: &[u8],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<UnpackedTab>, Problem> {
    check_start(bytes)?;
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    // The sizes in an archive's own list may be wrong. Unpacking also tests each part's checksum.
    let mut size = SizeLimit::default();
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let mut part = part.take(Limit::FileSize.max() + 1);
        size.count(io::copy(&mut part, &mut io::sink()).map_err(damaged)?)?;
    }
    // The content decides the format, since renaming a file does not convert it.
    if archive.index_for_name("encrypted-package").is_some() {
        return Err(tab::has_password());
    }
    let mut part = |name| {
        let mut content = Vec::new();
        archive.by_name(name).ok()?.read_to_end(&mut content).ok()?;
        Some(content)
    };
    match part("content.xml") {
        Some(content) => ods::tabs(bytes, &content, is_wanted),
        None => xlsx::tabs(
            bytes,
            &part("xl/workbook.xml").unwrap_or_default(),
            is_wanted,
        ),
    }
}

/// Names the files that are not a zip archive, as every workbook is.
fn check_start(bytes: &[u8]) -> Result<(), Problem> {
    const OLD_OFFICE_FILE: &[u8] = b"\xD0\xCF\x11\xE0";
    SizeLimit::default().count(bytes.len() as u64)?;
    if bytes.starts_with(b"PK") {
        Ok(())
    } else if bytes.starts_with(OLD_OFFICE_FILE) {
        Err(
            Problem::new("this workbook has a password, or is in the old .xls format")
                .help("save it as .xlsx, without a password"),
        )
    } else if bytes.starts_with(b"version https://git-lfs") {
        Err(Problem::new("this is a Git LFS pointer, not the workbook").help("run `git lfs pull`"))
    } else if bytes.iter().all(|byte| *byte == 0) {
        Err(Problem::new("the file is empty").help("if it was cut off while saving, save it again"))
    } else {
        Err(Problem::new("this file is not a workbook")
            .help("save it as .xlsx or .ods; if it is CSV, end its name in .loot.csv"))
    }
}
