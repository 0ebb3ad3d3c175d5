//! Tables, in aligned columns that share the width.

use super::inline;
use crate::text::Line;
use crate::text::style::{BOLD, DIM, PLAIN};

const GUTTER: usize = 2;
/// Narrower than this, a column is unreadable; the terminal wraps the rows instead.
const MIN_COLUMN: usize = 6;

pub fn render(source: &[String], width: usize) -> Vec<Line> {
    let is_rule = |row: &String| row.contains('-') && row.chars().all(|c| "|-: ".contains(c));
    if !source.get(1).is_some_and(is_rule) {
        return source.iter().map(|row| Line::new(row, PLAIN).verbatim()).collect();
    }
    let styled = source.iter().enumerate().filter(|&(index, _)| index != 1);
    let rows: Vec<Vec<Line>> = styled
        .map(|(index, row)| cells(row).iter().map(|cell| inline(cell, if index == 0 { BOLD } else { PLAIN })).collect())
        .collect();
    let widths = column_widths(&rows, width);
    let rule = widths.iter().map(|&width| Line::new("─".repeat(width), DIM)).collect();
    let mut all: Vec<&Vec<Line>> = rows.iter().collect();
    all.insert(1, &rule);
    all.into_iter().flat_map(|row| side_by_side(row, &widths)).collect()
}

fn cells(row: &str) -> Vec<String> {
    // No line holds a newline, so one can stand in for an escaped bar.
    let row = row.replace("\\|", "\n");
    let row = row.strip_prefix('|').unwrap_or(&row);
    row.strip_suffix('|').unwrap_or(row).split('|').map(|cell| cell.replace('\n', "|")).collect()
}

fn column_widths(rows: &[Vec<Line>], width: usize) -> Vec<usize> {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max().unwrap_or(0);
    let natural: Vec<usize> = (0..count).map(widest).collect();
    let capped = |cap: usize| natural.iter().map(move |&width| width.min(cap));
    let fits = |&cap: &usize| capped(cap).sum::<usize>() + GUTTER * count <= width + GUTTER;
    capped((MIN_COLUMN..=width).rev().find(fits).unwrap_or(MIN_COLUMN)).collect()
}

fn side_by_side(cells: &[Line], widths: &[usize]) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut column = 0;
    for (cell, &width) in cells.iter().zip(widths) {
        let rows = cell.rows(width);
        lines.resize(lines.len().max(rows.len()), Line::default().verbatim());
        for (line, row) in lines.iter_mut().zip(rows) {
            *line = std::mem::take(line).padded(column).then(row);
        }
        column += width + GUTTER;
    }
    lines
}
