//! Line charts, stacked in one SVG.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::units;

const WIDTH: u32 = 860;
const TITLE_HEIGHT: u32 = 36;
const PANEL_HEIGHT: u32 = 250;
const LEAST_HEIGHT: u32 = 340;
const LEGEND_HEIGHT: u32 = 24;
const LEFT: u32 = 84;
const MARGIN: u32 = 12;
/// Lines with more points than twice this are thinned.
const COLUMNS: usize = 400;
const FONT: &str = "sans-serif";

// Okabe and Ito's palette, which colour-blind readers can tell apart.
pub(crate) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(crate) const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub(crate) const GREEN: RGBColor = RGBColor(0, 158, 115);
pub(crate) const RED: RGBColor = RGBColor(213, 94, 0);
pub(crate) const PINK: RGBColor = RGBColor(204, 121, 167);
pub(crate) const SKY: RGBColor = RGBColor(86, 180, 233);
pub(crate) const DARK: RGBColor = RGBColor(60, 60, 60);

pub(crate) type Colour = RGBColor;
type Point = (f64, f64);
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

#[derive(Clone, Copy, PartialEq)]
enum Stroke {
    Solid,
    Dashed,
    Dots,
}

pub(crate) struct Series {
    name: String,
    colour: RGBColor,
    stroke: Stroke,
    points: Vec<Point>,
}

impl Series {
    /// Joins points that come in order of x.
    pub(crate) fn line(
        name: impl ToString,
        colour: RGBColor,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        Self { name: name.to_string(), colour, stroke: Stroke::Solid, points: thin(points) }
    }

    pub(crate) fn dashed(self) -> Self {
        Self { stroke: Stroke::Dashed, ..self }
    }

    pub(crate) fn dots(self) -> Self {
        Self { stroke: Stroke::Dots, ..self }
    }
}

/// Keeps the ends, and the lowest and highest point in each column, so that no spike is lost.
fn thin(points: Vec<Point>) -> Vec<Point> {
    if points.len() <= 2 * COLUMNS {
        return points;
    }
    let (first, last) = (points[0], points[points.len() - 1]);
    let column = |point: &Point| ((point.0 - first.0) / (last.0 - first.0) * COLUMNS as f64) as u32;
    let mut kept = vec![first];
    for run in points.chunk_by(|a, b| column(a) == column(b)) {
        let by_y = |a: &usize, b: &usize| run[*a].1.total_cmp(&run[*b].1);
        let (low, high) = ((0..run.len()).min_by(by_y), (0..run.len()).max_by(by_y));
        let mut picks = [low.unwrap_or(0), high.unwrap_or(0), run.len() - 1];
        picks.sort_unstable();
        kept.extend(picks.map(|k| run[k]));
    }
    kept.dedup();
    kept
}

/// The x axis of a run, in a unit that suits its length.
#[derive(Clone, Copy)]
pub(crate) struct TimeAxis {
    unit_ticks: f64,
    unit: &'static str,
    end: u64,
}

impl TimeAxis {
    pub(crate) fn until(end: u64) -> Self {
        let (unit_ticks, unit) = units::time_unit_for(end as f64);
        Self { unit_ticks, unit, end }
    }

    /// Holds each value until the next, and the last until `end`.
    pub(crate) fn steps(
        self,
        name: impl ToString,
        colour: RGBColor,
        changes: impl IntoIterator<Item = (u64, f64)>,
        end: u64,
    ) -> Series {
        let x = |ticks: u64| ticks as f64 / self.unit_ticks;
        let changes = thin(changes.into_iter().map(|(at, y)| (x(at), y)).collect());
        let ends = changes.iter().skip(1).map(|&(x, _)| x).chain([x(end)]);
        let points = changes.iter().zip(ends).flat_map(|(&(x, y), end)| [(x, y), (end, y)]);
        Series { points: points.collect(), ..Series::line(name, colour, []) }
    }

    /// A dashed line at `y`.
    pub(crate) fn level(self, name: impl ToString, y: f64) -> Series {
        self.steps(name, DARK, [(0, y)], self.end).dashed()
    }

    pub(crate) fn panel(self, y_label: &str, series: Vec<Series>) -> Panel {
        Panel::new(&format!("time ({})", self.unit), y_label, series)
    }
}

pub(crate) struct Panel {
    x_label: String,
    y_label: String,
    /// The first is drawn on top, and never thin.
    series: Vec<Series>,
}

impl Panel {
    pub(crate) fn new(x_label: &str, y_label: &str, series: Vec<Series>) -> Self {
        Self { x_label: x_label.into(), y_label: y_label.into(), series }
    }

    fn draw(&self, area: &Area) -> Result<()> {
        let (legend, area) = area.split_vertically(LEGEND_HEIGHT);
        self.draw_legend(&legend)?;
        let points = || self.series.iter().flat_map(|series| &series.points);
        let left = points().map(|point| point.0).reduce(f64::min).unwrap_or(0.0);
        let right = points().map(|point| point.0).fold(left, f64::max);
        let top = points().map(|point| point.1).fold(0.0, f64::max);
        let above = |low: f64, high: f64| if high > low { high } else { low + 1.0 };
        let mut chart = ChartBuilder::on(&area)
            .margin_left(MARGIN)
            .margin_right(24)
            .margin_bottom(8)
            .x_label_area_size(40)
            .y_label_area_size(LEFT - MARGIN)
            .build_cartesian_2d(left..above(left, right), 0.0..above(0.0, top) * 1.06)?;
        // Rounding hides the float error in a tick's position.
        let label = |value: &f64| ((value * 1e9).round() / 1e9).to_string();
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(230, 230, 230))
            .y_labels(7)
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .label_style((FONT, 15))
            .draw()?;
        for (k, series) in self.series.iter().enumerate().rev() {
            let points = series.points.iter().copied();
            let width = if k > 0 && series.points.len() > COLUMNS { 1 } else { 2 };
            let style = series.colour.stroke_width(width);
            match series.stroke {
                Stroke::Solid => chart.draw_series(LineSeries::new(points, style))?,
                Stroke::Dashed => chart.draw_series(DashedLineSeries::new(points, 8, 6, style))?,
                Stroke::Dots => {
                    chart.draw_series(points.map(|p| Circle::new(p, 5, style.filled())))?
                }
            };
        }
        Ok(())
    }

    /// One row above the chart, where it hides no data.
    fn draw_legend(&self, area: &Area) -> Result<()> {
        let mut x = LEFT as i32;
        for series in &self.series {
            let style = series.colour.stroke_width(3);
            let stroke =
                |from, to| area.draw(&PathElement::new([(x + from, 11), (x + to, 11)], style));
            match series.stroke {
                Stroke::Solid => stroke(0, 20)?,
                Stroke::Dashed => stroke(0, 8).and_then(|()| stroke(12, 20))?,
                Stroke::Dots => area.draw(&Circle::new((x + 12, 11), 5, style.filled()))?,
            }
            area.draw_text(&series.name, &(FONT, 15).into(), (x + 26, 6))?;
            // The viewer chooses the font, so allow for a wide one.
            x += 44 + 7 * series.name.chars().count() as i32;
        }
        Ok(())
    }
}

/// Parses the name of a plot. One like `run.png` would mislead.
pub(crate) fn parse_path(text: &str) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    let is_svg = path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "plots are SVG; end the name in .svg");
    Ok(path)
}

pub(crate) fn svg(title: &str, panels: &[Panel]) -> Result<String> {
    let mut text = String::new();
    {
        let size = (WIDTH, TITLE_HEIGHT + LEAST_HEIGHT.max(PANEL_HEIGHT * panels.len() as u32));
        let page = SVGBackend::with_string(&mut text, size).into_drawing_area();
        page.fill(&WHITE)?;
        page.draw_text(title, &(FONT, 19).into(), (LEFT as i32, 10))?;
        let (_, body) = page.split_vertically(TITLE_HEIGHT);
        for (panel, area) in panels.iter().zip(body.split_evenly((panels.len(), 1))) {
            panel.draw(&area)?;
        }
        page.present()?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_spikes_and_order() {
        let spike = |k| if k == 54_321 { 9.0 } else { f64::from(k % 3) };
        let kept = thin((0..100_000).map(|k| (f64::from(k), spike(k))).collect());
        assert!((COLUMNS..4 * COLUMNS).contains(&kept.len()));
        assert!(kept.contains(&(54_321.0, 9.0)));
        assert!(kept.is_sorted_by_key(|point| point.0));
    }
}
