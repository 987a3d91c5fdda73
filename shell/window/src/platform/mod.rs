//! Ties the [`App`] to the desktop: the event loop, the window and the GPU.

mod appearance;
mod gpu;
mod pacing;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result};
use egui::{ViewportId, ViewportInfo};
use egui_winit::{ActionRequested, accesskit_winit};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Window, WindowId};

use self::gpu::Painter;
use crate::App;
use crate::kit::{self, Icon};

const LEAST_SIZE: LogicalSize<f32> = LogicalSize::new(720.0, 460.0);
const ICON_SIDE: u32 = 128;

enum Wake {
    Repaint(Instant),
    Accessibility(accesskit_winit::Event),
}

impl From<accesskit_winit::Event> for Wake {
    fn from(event: accesskit_winit::Event) -> Self {
        Self::Accessibility(event)
    }
}

/// A display on which a window can be opened.
pub struct Desktop {
    events: EventLoop<Wake>,
    context: egui::Context,
}

impl Desktop {
    /// `None` if there is no display.
    pub fn connect() -> Option<Self> {
        let events = EventLoop::with_user_event().build().ok()?;
        let (context, proxy) = (egui::Context::default(), events.create_proxy());
        kit::install(&context);
        context.set_request_repaint_callback(move |request| {
            // Sending fails only once the loop has ended.
            _ = Instant::now().checked_add(request.delay).map(|when| proxy.send_event(Wake::Repaint(when)));
        });
        Some(Self { events, context })
    }

    pub fn context(&self) -> &egui::Context {
        &self.context
    }

    /// Returns when the person closes the window.
    pub fn run(self, app: App) -> Result<()> {
        appearance::follow(app.remote());
        let mut handler =
            Handler { app, proxy: self.events.create_proxy(), shown: None, next_frame: None, outcome: Ok(()) };
        self.events.run_app(&mut handler).context("the connection to the display was lost")?;
        handler.outcome
    }
}

struct Handler {
    app: App,
    proxy: EventLoopProxy<Wake>,
    shown: Option<Shown>,
    next_frame: Option<Instant>,
    outcome: Result<()>,
}

struct Shown {
    painter: Painter,
    input: egui_winit::State,
    viewport: ViewportInfo,
    window: Arc<Window>,
}

impl Handler {
    fn open(&self, events: &ActiveEventLoop) -> Result<Shown> {
        let [mut width, mut height] = self.app.preferences.window_size;
        if let Some(monitor) = events.primary_monitor().or_else(|| events.available_monitors().next()) {
            let room = monitor.size().to_logical::<f32>(monitor.scale_factor());
            (width, height) =
                (width.min(room.width).max(LEAST_SIZE.width), height.min(room.height).max(LEAST_SIZE.height));
        }
        let icon =
            Icon::logo_pixels(ICON_SIDE).map(|rgba| egui::IconData { rgba, width: ICON_SIDE, height: ICON_SIDE });
        // AccessKit must be attached before the window is first shown.
        let builder = egui::ViewportBuilder { icon: icon.map(Arc::new), ..Default::default() }
            .with_title("Crowfoot")
            .with_app_id("crowfoot")
            .with_inner_size([width, height])
            .with_min_inner_size([LEAST_SIZE.width, LEAST_SIZE.height])
            .with_visible(false);
        let context = &self.app.context;
        let window = Arc::new(egui_winit::create_window(context, events, &builder).context("cannot open a window")?);
        let painter = Painter::new(events.owned_display_handle(), window.clone())?;
        let (scale, largest) = (Some(window.scale_factor() as f32), Some(painter.largest_texture()));
        let mut input =
            egui_winit::State::new(context.clone(), ViewportId::ROOT, events, scale, window.theme(), largest);
        input.init_accesskit(events, &window, self.proxy.clone());
        window.set_visible(true);
        window.request_redraw();
        Ok(Shown { painter, input, viewport: ViewportInfo::default(), window })
    }

    fn stop_on_failure(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl Shown {
    fn frame(&mut self, app: &mut App) -> Result<()> {
        let context = app.context.clone();
        egui_winit::update_viewport_info(&mut self.viewport, &context, &self.window, false);
        let mut input = self.input.take_egui_input(&self.window);
        input.viewports.insert(ViewportId::ROOT, self.viewport.clone());
        input.system_theme = app.desktop_theme.or(input.system_theme);
        let mut output = pacing::run(&context, input, |ui| app.show(ui));

        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let commands =
            output.viewport_output.remove(&ViewportId::ROOT).into_iter().flat_map(|viewport| viewport.commands);
        let mut requests = Vec::new();
        egui_winit::process_viewport_commands(&context, &mut self.viewport, commands, &self.window, &mut requests);
        if requests.iter().any(|request| matches!(request, ActionRequested::Paste)) {
            let pasted = self.input.clipboard_text().map(egui::Event::Paste);
            self.input.egui_input_mut().events.extend(pasted);
            context.request_repaint();
        }
        self.painter.paint(&context, output, app.tab_mut().map(|tab| tab.view_mut()))
    }
}

impl ApplicationHandler<Wake> for Handler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.shown.is_none() {
            let opened = self.open(events).map(|shown| self.shown = Some(shown));
            self.stop_on_failure(events, opened);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(shown) = &mut self.shown else { return };
        match event {
            WindowEvent::CloseRequested => self.app.quit(),
            WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => {
                self.next_frame = None;
                let drawn = shown.frame(&mut self.app);
                self.stop_on_failure(events, drawn);
            }
            _ if shown.input.on_window_event(&shown.window, &event).repaint => shown.window.request_redraw(),
            _ => {}
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, wake: Wake) {
        use accesskit_winit::WindowEvent::{AccessibilityDeactivated, ActionRequested, InitialTreeRequested};
        let when = match wake {
            Wake::Repaint(when) => when,
            Wake::Accessibility(event) => {
                match (event.window_event, &mut self.shown) {
                    (InitialTreeRequested, _) => self.app.context.enable_accesskit(),
                    (AccessibilityDeactivated, _) => self.app.context.disable_accesskit(),
                    (ActionRequested(request), Some(shown)) => shown.input.on_accesskit_action_request(request),
                    (ActionRequested(_), None) => {}
                }
                Instant::now()
            }
        };
        self.next_frame = Some(self.next_frame.map_or(when, |next| next.min(when)));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        // A hidden window gets no frames, and must still answer.
        self.app.receive();
        let Some(Shown { window, .. }) = &self.shown else { return };
        if std::mem::take(&mut self.app.wants_raising) {
            window.set_minimized(false);
            window.focus_window();
        }
        if self.next_frame.take_if(|when| *when <= Instant::now()).is_some() {
            window.request_redraw();
        }
        events.set_control_flow(self.next_frame.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
        if self.app.wants_to_quit {
            events.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.app.leave();
        // The surface and the clipboard must go while the display is still connected.
        self.shown = None;
    }
}
