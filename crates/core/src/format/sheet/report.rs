//! Collects the errors and warnings of a sheet.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::ops::Range;

use crate::diagnostic::{Diagnostic, Diagnostics, Problem, Severity, Source};

/// A mistake in a column repeats on every row, so only the first errors and warnings are kept.
const MAX_KEPT: usize = 100;

pub struct SheetReport<'s> {
    pub(super) source: &'s Source,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// Includes the errors that were not kept.
    pub(super) error_count: usize,
}

impl<'s> SheetReport<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self {
            source,
            errors: Vec::new(),
            warnings: Vec::new(),
            error_count: 0,
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn error(&mut self, bytes: &Range<usize>, problem: Problem) {
        self.error_count += 1;
        if self.errors.len() < MAX_KEPT {
            let error = self
                .source
                .diagnostic(Severity::Error, bytes.clone(), problem);
            self.errors.push(error);
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn warn(&mut self, bytes: &Range<usize>, problem: Problem) {
        if self.warnings.len() < MAX_KEPT {
            let warning = self
                .source
                .diagnostic(Severity::Warning, bytes.clone(), problem);
            self.warnings.push(warning);
        }
    }

    /// Adds diagnostics that have their place already.
    pub(super) fn add(&mut self, diagnostics: Diagnostics) {
        for diagnostic in diagnostics {
            let kept = if diagnostic.is_error() {
                self.error_count += 1;
                &mut self.errors
            } else {
                &mut self.warnings
            };
            if kept.len() < MAX_KEPT {
                kept.push(diagnostic);
            }
        }
    }

    /// Returns what was read with its warnings, or else the errors and the warnings.
    pub(super) fn finish<T>(self, read: Option<T>) -> Result<(T, Diagnostics), Diagnostics> {
        let diagnostics = self.errors.into_iter().chain(self.warnings).collect();
        match read {
            Some(read) if self.error_count == 0 => Ok((read, diagnostics)),
            _ => Err(diagnostics),
        }
    }
}
