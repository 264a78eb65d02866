//! The cells of a matrix as a table: its last axis across, and the others down.

use rollcage_judge::Verdict;

pub struct Grid<'a> {
    pub name: &'a str,
    pub row_axes: Vec<&'a str>,
    pub columns: Vec<&'a str>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub labels: Vec<&'a str>,
    /// The worst run of each cell. One that is excluded or not selected has none.
    pub cells: Vec<Option<&'a Verdict>>,
}

/// Finds or adds an item, so that everything keeps the order in which it first came.
fn position<T>(items: &mut Vec<T>, is_it: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> usize {
    items.iter().position(is_it).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    })
}

pub fn grids(verdicts: &[Verdict]) -> Vec<Grid<'_>> {
    let mut grids: Vec<Grid<'_>> = Vec::new();
    for verdict in verdicts {
        let Some(cell) = &verdict.cell else { continue };
        let Some(((_, column), down)) = cell.values.split_last() else { continue };
        let (row_axes, labels): (Vec<_>, Vec<_>) = down.iter().map(|(axis, label)| (&**axis, &**label)).unzip();
        let empty = || Grid { name: &cell.of, row_axes: row_axes.clone(), columns: Vec::new(), rows: Vec::new() };
        let index = position(&mut grids, |grid| grid.name == cell.of && grid.row_axes == row_axes, empty);
        let Grid { columns, rows, .. } = &mut grids[index];
        let across = position(columns, |known| known == column, || column);
        let row = position(rows, |row| row.labels == labels, || Row { labels: labels.clone(), cells: Vec::new() });
        rows.iter_mut().for_each(|row| row.cells.resize(columns.len(), None));
        let worst = &mut rows[row].cells[across];
        *worst = worst.filter(|known| known.status >= verdict.status).or(Some(verdict));
    }
    grids
}
