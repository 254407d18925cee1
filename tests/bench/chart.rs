//! Draws each measure that has a target between its baseline and that target.

use std::path::Path;

use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::table::Goal;

const MET: RGBColor = RGBColor(9, 105, 218);
const MISSED: RGBColor = RGBColor(207, 34, 46);
const BASELINE: RGBColor = RGBColor(140, 149, 159);
const FONT: (&str, u32) = ("sans-serif", 16);
const ROW_PIXELS: u32 = 34;
const NAME_PIXELS: i32 = 330;

pub fn draw(goals: &[Goal], file: &Path) {
    let canvas = SVGBackend::new(file, (900, ROW_PIXELS * goals.len() as u32 + 100)).into_drawing_area();
    canvas.fill(&WHITE).unwrap();
    let mut chart = ChartBuilder::on(&canvas)
        .margin(20)
        .margin_left(NAME_PIXELS)
        .x_label_area_size(30)
        .build_cartesian_2d((5.0..20_000.0).log_scale(), 0.0..goals.len() as f64 + 1.0)
        .unwrap();
    let duration = |ms: &f64| if *ms < 1000.0 { format!("{ms} ms") } else { format!("{} s", ms / 1000.0) };
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().max_light_lines(0).label_style(FONT).x_label_formatter(&duration).draw().unwrap();

    let text = TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center));
    let dot = |colour: RGBColor| Circle::new((0, 0), 6, colour.filled());
    let tick = || PathElement::new([(0, -10), (0, 10)], BLACK.stroke_width(2));
    let area = chart.plotting_area();
    for (row, goal) in goals.iter().rev().enumerate() {
        let (height, colour) = (row as f64 + 0.5, if goal.measured <= goal.allowed { MET } else { MISSED });
        let name = Text::new(goal.name.clone(), (20 - NAME_PIXELS, 0), text.clone());
        area.draw(&(EmptyElement::at((5.0, height)) + name)).unwrap();
        area.draw(&PathElement::new([(goal.measured, height), (goal.baseline, height)], BASELINE)).unwrap();
        area.draw(&(EmptyElement::at((goal.baseline, height)) + dot(BASELINE))).unwrap();
        area.draw(&(EmptyElement::at((goal.measured, height)) + dot(colour))).unwrap();
        area.draw(&(EmptyElement::at((goal.allowed, height)) + tick())).unwrap();
    }

    let key = |place: i32, words| {
        (EmptyElement::at((NAME_PIXELS + 140 * place, 20)), Text::new(words, (12, 0), text.clone()))
    };
    for (place, words, colour) in [(0, "Baton", MET), (1, "Baton, missed", MISSED), (2, "Baseline", BASELINE)] {
        let (at, words) = key(place, words);
        canvas.draw(&(at + dot(colour) + words)).unwrap();
    }
    let (at, words) = key(3, "Target");
    canvas.draw(&(at + tick() + words)).unwrap();
    canvas.present().unwrap();
}
