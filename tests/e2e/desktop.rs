//! The real window on an X server of its own, driven with xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crowfoot_render::Colour;
use serde_json::Value;

use crate::support::Home;

/// Only something that will never happen takes this long, however loaded the machine.
const PATIENCE: Duration = Duration::from_secs(180);
/// The window fills the screen.
pub const SCREEN: [f64; 2] = [1200.0, 800.0];

/// Killed when it is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Desktop {
    window: Option<Running>,
    server: Running,
    display: String,
    pub home: Home,
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep((start.elapsed() / 20).clamp(Duration::from_millis(5), Duration::from_millis(100)));
    }
}

impl Desktop {
    pub fn new() -> Self {
        let home = Home::new();
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-r",
            "-screen",
            "0",
            &format!("{}x{}x24", SCREEN[0], SCREEN[1]),
        ]);
        let started = server.arg("-fbdir").arg(home.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Running(started.expect("the package xvfb is needed"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { window: None, server, display: format!(":{}", number.trim()), home }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.command(arguments);
        command.env("DISPLAY", &self.display).env("WINIT_X11_SCALE_FACTOR", "1");
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.home.path().join("no-bus").display()));
        command
    }

    /// Starts the window, and waits until it shows this diagram.
    pub fn open(&mut self, arguments: &[&str], diagram: &str) {
        self.window = Some(Running(self.command(arguments).spawn().unwrap()));
        let id = self.wait_for_title(diagram);
        self.xdotool(&["windowfocus", "--sync", &id]);
    }

    /// Gives the window's id.
    pub fn wait_for_title(&mut self, start: &str) -> String {
        wait_for(start, || {
            assert_eq!(self.window.as_mut().unwrap().0.try_wait().unwrap(), None, "the window has gone");
            let found = self.run_xdotool(&["search", "--onlyvisible", "--name", &format!("^{start}")]);
            Some(String::from_utf8_lossy(&found.stdout).lines().next()?.to_owned())
        })
    }

    #[allow(dead_code, reason = "the benchmark uses it")]
    pub fn window_process(&self) -> u32 {
        self.window.as_ref().unwrap().0.id()
    }

    pub fn quit(&mut self) {
        self.keys("ctrl+q");
        let mut window = self.window.take().unwrap();
        assert!(wait_for("the window to close", || window.0.try_wait().unwrap()).success());
    }

    /// With SIGKILL.
    pub fn crash(&mut self) {
        self.window = None;
    }

    fn run_xdotool(&self, arguments: &[&str]) -> std::process::Output {
        Command::new("xdotool")
            .args(arguments)
            .env("DISPLAY", &self.display)
            .output()
            .expect("the package xdotool is needed")
    }

    pub fn xdotool(&self, arguments: &[&str]) {
        let output = self.run_xdotool(arguments);
        assert!(output.status.success(), "xdotool {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn keys(&self, keys: &str) {
        self.xdotool(&["key"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
    }

    /// A tab is the Tab key, and a line break is Enter.
    pub fn types(&self, text: &str) {
        self.xdotool(&["type", &text.replace('\n', "\r")]);
    }

    pub fn point(&self, at: [f64; 2]) {
        let [x, y] = at.map(|coordinate| coordinate.round().to_string());
        self.xdotool(&["mousemove", &x, &y]);
    }

    pub fn drag(&self, from: [f64; 2], to: [f64; 2]) {
        self.point(from);
        self.xdotool(&["mousedown", "1"]);
        self.point([(from[0] + to[0]) / 2.0, (from[1] + to[1]) / 2.0]);
        self.point(to);
        self.xdotool(&["mouseup", "1"]);
    }

    fn session(&self) -> Option<Value> {
        serde_json::from_slice(&std::fs::read(self.home.data().join("window.json")).ok()?).ok()
    }

    /// The active tab's centre and zoom, once all input so far has taken effect. The window writes
    /// them down when it comes to rest, and a flipped preference tells that writing from an earlier one.
    pub fn camera(&self) -> ([f64; 2], f64) {
        let marker = |session: &Value| session["preferences"]["shows_sidebar"].clone();
        let before = marker(&wait_for("the first session", || self.session()));
        self.keys("ctrl+b");
        let session = wait_for("the window to rest", || self.session().filter(|session| marker(session) != before));
        serde_json::from_value(session["tabs"][session["active"].as_u64().unwrap() as usize]["camera"].clone()).unwrap()
    }

    /// The screen's pixels, as the X server holds them.
    pub fn screen(&mut self) -> Vec<u8> {
        assert_eq!(self.server.0.try_wait().unwrap(), None);
        std::fs::read(self.home.path().join("Xvfb_screen0")).unwrap()
    }

    /// Whether each pixel, row by row, has this colour.
    fn pixels_of(&mut self, Colour(red, green, blue): Colour) -> Vec<bool> {
        let screen = self.screen();
        let pixels = &screen[screen.len() - (SCREEN[0] * SCREEN[1]) as usize * 4..];
        pixels.chunks_exact(4).map(|pixel| pixel[..3] == [blue, green, red]).collect()
    }

    pub fn count_of(&mut self, colour: Colour) -> usize {
        self.pixels_of(colour).into_iter().filter(|&is_it| is_it).count()
    }

    /// The lowest button that is filled with this colour. One that is disabled or behind a dialog is paler.
    pub fn find_button(&mut self, colour: Colour) -> Option<[f64; 2]> {
        const WIDTH: usize = 60;
        let (pixels, across) = (self.pixels_of(colour), SCREEN[0] as usize);
        let is_filled = |start: usize| pixels[start..start + WIDTH].iter().all(|&is_it| is_it);
        // Its label lies between two filled bands.
        let is_button = |&start: &usize| [0, 1, 22, 23].iter().all(|rows| is_filled(start + rows * across));
        let corner = (0..pixels.len() - 24 * across).rev().find(is_button)?;
        Some([(corner % across + WIDTH / 2) as f64, (corner / across + 12) as f64])
    }

    pub fn button(&mut self, colour: Colour) -> [f64; 2] {
        wait_for("a button", || self.find_button(colour))
    }

    /// Clicks that button once it is there.
    pub fn clicks(&mut self, colour: Colour) {
        let at = self.button(colour);
        self.point(at);
        self.xdotool(&["click", "1"]);
    }
}
