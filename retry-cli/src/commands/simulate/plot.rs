//! One count over time, drawn for each policy on the same scales.

use super::{Comparison, LABELS};
use crate::{commands::explain::time, output::paint};
use clap::builder::styling::Style;
use semantic_retry_weather::{Counts, Ending, Record};
use std::time::Duration;

const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const NOT_SIMULATED: char = '·';
const SCREEN_WIDTH: usize = 80;
/// Room for the numbers of the vertical scale.
const MARGIN: usize = 8;
const HEIGHT: usize = 5;

pub struct Plot {
    /// For each policy, the count a second in each step. `None` is after its run was stopped.
    panels: Vec<Vec<Option<f64>>>,
    /// The top of the vertical scale.
    top: f64,
    pub step: Duration,
    /// The time that a panel covers.
    pub span: Duration,
}

impl Plot {
    /// The successes and the requests, on one scale, in panels of at most `width` columns.
    pub fn pair(comparison: &Comparison, width: usize) -> [Self; 2] {
        let successes = Self::new(comparison, width, |it| it.succeeded);
        let requests = Self::new(comparison, width, |it| it.requests);
        let top = successes.top.max(requests.top);
        [Self { top, ..successes }, Self { top, ..requests }]
    }

    fn new(comparison: &Comparison, width: usize, count: fn(&Counts) -> u32) -> Self {
        let step = comparison.step(width);
        let columns =
            comparison.records.iter().map(|it| it.over_time(step).len()).max().unwrap_or(1);
        let panel = |record: &Record| {
            let steps = record.over_time(step);
            let column = |index: usize| {
                // A step that was cut short would look like a fall.
                let is_whole = step * (index as u32 + 1) <= record.length;
                let count = f64::from(steps.get(index).map_or(0, count));
                (is_whole || record.ending == Ending::Finished).then(|| count / step.as_secs_f64())
            };
            Vec::from_iter((0..columns).map(column))
        };
        let panels = Vec::from_iter(comparison.records.iter().map(panel));
        let top = panels.iter().flatten().flatten().copied().fold(0.0, f64::max);
        Self { panels, top, step, span: step * columns as u32 }
    }

    /// The widest that each of so many panels can be, with a gap and an axis before it.
    pub fn panel_width(panels: usize) -> usize {
        (SCREEN_WIDTH - MARGIN) / panels - 2
    }

    /// What a full bar stands for.
    pub fn top(&self) -> String {
        format!("{:.*}", if self.top < 10.0 { 1 } else { 0 }, self.top)
    }

    /// One policy's panel, a single line high.
    pub fn line(&self, policy: usize) -> String {
        self.row(policy, 0, 1)
    }

    /// All panels side by side, with their axes.
    pub fn draw(&self, style: Style) -> Vec<String> {
        let end = time(self.span);
        let columns = self.panels[0].len();
        let width = columns.max(end.len() + 1);
        let across = |margin: &str, panel: &dyn Fn(usize) -> String| {
            let panels = (0..self.panels.len()).map(|policy| format!(" {}", panel(policy)));
            format!("{margin:>MARGIN$}{}", panels.collect::<String>())
        };
        let mut lines = vec![across("", &|policy| format!(" {:width$}", LABELS[policy]))];
        // Where nothing happened, empty rows would only take up the screen.
        let is_empty = self.panels.iter().flatten().flatten().all(|value| *value == 0.0);
        let height = if is_empty { 1 } else { HEIGHT };
        for row in (0..height).rev() {
            let (scale, axis) = match row + 1 == HEIGHT {
                true => (self.top(), '┤'),
                false => (String::new(), '│'),
            };
            let bars = |policy| format!("{:width$}", self.row(policy, row, height));
            lines.push(across(&scale, &|policy| format!("{axis}{}", paint(style, bars(policy)))));
        }
        lines.push(across("0", &|_| format!("└{:width$}", "─".repeat(columns))));
        lines.push(across("", &|_| format!("0{end:>width$}")));
        lines
    }

    /// Row 0 is the lowest. Whatever is above zero shows.
    fn row(&self, policy: usize, row: usize, height: usize) -> String {
        let cell = |value: &Option<f64>| match *value {
            None if row == 0 => NOT_SIMULATED,
            Some(value) if value > 0.0 => {
                let eighths = ((value / self.top * (height * 8) as f64).round() as usize).max(1);
                BLOCKS[eighths.saturating_sub(row * 8).min(8)]
            }
            _ => ' ',
        };
        self.panels[policy].iter().map(cell).collect()
    }
}
