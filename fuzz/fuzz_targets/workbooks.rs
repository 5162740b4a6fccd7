//! The XML of a tab, in each format of workbook. A changed zip file would only fail its checksum.

#![no_main]

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipResult, write::SimpleFileOptions};

const XLSX: &[u8] = include_bytes!("../../tests/fixtures/workbooks/values.loot.xlsx");
const ODS: &[u8] = include_bytes!("../../tests/fixtures/workbooks/values.loot.ods");

fn with_part(workbook: &[u8], part: &str, content: &[u8]) -> ZipResult<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(workbook))?;
    let replaced = archive.index_for_name(part);
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for index in (0..archive.len()).filter(|index| Some(*index) != replaced) {
        writer.raw_copy_file(archive.by_index(index)?)?;
    }
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    writer.start_file(part, options)?;
    writer.write_all(content)?;
    Ok(writer.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|xml: &[u8]| {
    let is_ods = xml.windows(6).any(|word| word == b"table:");
    let workbook = if is_ods {
        with_part(ODS, "content.xml", xml)
    } else {
        with_part(XLSX, "xl/worksheets/sheet1.xml", xml)
    };
    bevy_loot_fuzz::load_and_roll("fuzz.loot.xlsx", &workbook.unwrap());
});
