//! Follows the desktop's choice of light or dark on Linux, where winit does not report it.

use crate::Remote;

#[cfg(not(target_os = "linux"))]
pub fn follow(_: Remote) {}

#[cfg(target_os = "linux")]
pub fn follow(remote: Remote) {
    // A desktop with no settings portal has no such choice to follow.
    std::thread::spawn(move || watch_portal(&remote));
}

#[cfg(target_os = "linux")]
fn watch_portal(remote: &Remote) -> zbus::Result<()> {
    use zbus::zvariant::OwnedValue;
    const SETTING: (&str, &str) = ("org.freedesktop.appearance", "color-scheme");
    const PREFERS_DARK: u32 = 1;

    let adopt = |value: OwnedValue| {
        let is_dark = value.downcast_ref::<u32>().is_ok_and(|scheme| scheme == PREFERS_DARK);
        remote.run(move |app| app.desktop_theme = Some(egui::Theme::from_dark_mode(is_dark)));
    };
    let bus = zbus::blocking::Connection::session()?;
    let (service, path) = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop");
    let settings = zbus::blocking::Proxy::new(&bus, service, path, "org.freedesktop.portal.Settings")?;
    let changes = settings.receive_signal_with_args("SettingChanged", &[(0, SETTING.0), (1, SETTING.1)])?;
    adopt(settings.call("Read", &SETTING)?);
    for change in changes {
        let (_, _, value): (String, String, OwnedValue) = change.body().deserialize()?;
        adopt(value);
    }
    Ok(())
}
