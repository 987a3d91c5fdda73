//! Connecting to a database, to read its schema into a diagram.

use crowfoot_db::Target;
use crowfoot_schema::{DiagramId, Dialect, Progress};
use crowfoot_source::Options;
use crowfoot_workspace::Import;
use egui::Ui;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Dialog;
use super::path_field::{Browse, PathField};
use crate::kit::{self, Button, Field, Icon};
use crate::{App, Task};

enum Reply {
    /// The engine and its version.
    Tested(String),
    Imported {
        diagram: DiagramId,
        notices: Vec<String>,
    },
}

pub struct Connect {
    /// `None` takes a whole URL.
    engine: Option<Dialect>,
    url: String,
    file: PathField,
    host: String,
    port: String,
    database: String,
    user: String,
    password: String,
    password_command: String,
    include: String,
    is_production: bool,
    shows_more: bool,
    task: Option<Task<anyhow::Result<Reply>>>,
    outcome: Option<Result<String, String>>,
}

impl Default for Connect {
    fn default() -> Self {
        let [url, host, port, database, user, password, password_command, include] = Default::default();
        let (engine, file) = (Some(Dialect::Postgres), PathField::default());
        let (is_production, shows_more, task, outcome) = Default::default();
        Self {
            engine,
            url,
            file,
            host,
            port,
            database,
            user,
            password,
            password_command,
            include,
            is_production,
            shows_more,
            task,
            outcome,
        }
    }
}

impl Connect {
    /// `None` until enough has been filled in.
    fn location(&self) -> Option<String> {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let encoded = |text: String| utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string();
        let scheme = match self.engine {
            None => return given(&self.url),
            Some(Dialect::Sqlite) => return (!self.file.is_blank()).then(|| self.file.path().display().to_string()),
            Some(engine) => engine.keyword(),
        };
        let host = match given(&self.host).unwrap_or("localhost".to_owned()) {
            socket_folder if socket_folder.starts_with('/') => encoded(socket_folder),
            address if address.parse::<std::net::Ipv6Addr>().is_ok() => format!("[{address}]"),
            name => name,
        };
        let user = given(&self.user).map(|user| encoded(user) + "@").unwrap_or_default();
        let port = given(&self.port).map(|port| format!(":{port}")).unwrap_or_default();
        Some(format!("{scheme}://{user}{host}{port}/{}", encoded(given(&self.database)?)))
    }

    fn start(&mut self, app: &mut App, location: String, imports: bool) {
        let options = Options {
            home: Some(app.home.clone()),
            typed: true,
            password_command: Some(self.password_command.trim().to_owned()).filter(|command| !command.is_empty()),
            include: self.include.split([',', ' ']).filter(|pattern| !pattern.is_empty()).map(str::to_owned).collect(),
            ..Options::default()
        };
        let (password, is_production) = (self.password.clone(), self.is_production);
        let (workspace, author, secrets) = (app.workspace.clone(), app.author.clone(), app.secrets.clone());
        let work = move |progress: &Progress| {
            anyhow::ensure!(Target::is_database(&location), "that is neither a database URL nor a SQLite file");
            let target = options.target(&location)?;
            let target = if password.is_empty() { target } else { target.with_password(&password) };
            // A password that works is kept for this run, which is how the read below gets it.
            let engine = crowfoot_db::test_connection(&target, &secrets, progress)?;
            if !imports {
                return Ok(Reply::Tested(engine));
            }
            let mut loaded = crowfoot_source::read(&location, &options, progress)?;
            loaded.diagram.properties.origin.iter_mut().for_each(|origin| origin.production = is_production);
            let mut notices = std::mem::take(&mut loaded.notices);
            let diagram = workspace.import(Import::from(loaded), &author, None, progress)?.id;
            notices.extend(secrets.remember(&target)?.notice().map(str::to_owned));
            Ok(Reply::Imported { diagram, notices })
        };
        (self.task, self.outcome) =
            (Some(app.task(if imports { "Reading the database" } else { "Connecting" }, work)), None);
    }

    fn server_fields(&mut self, ui: &mut Ui, engine: Dialect) {
        let host = |ui: &mut Ui, text| Field::new(text, "Host").hint("localhost").autofocus().captioned(ui);
        ui.columns_const(|[left, right]| {
            host(left, &mut self.host);
            Field::new(&mut self.port, "Port")
                .hint(if engine == Dialect::Postgres { "5432" } else { "3306" })
                .captioned(right);
        });
        Field::new(&mut self.database, "Database name").captioned(ui);
        ui.columns_const(|[left, right]| {
            Field::new(&mut self.user, "User").captioned(left);
            Field::new(&mut self.password, "Password").secret().captioned(right);
        });
        if self.host.contains("://") {
            (self.engine, self.url) = (None, std::mem::take(&mut self.host));
        }
    }

    fn fields(&mut self, ui: &mut Ui, app: &mut App) {
        let engines = [
            (Some(Dialect::Postgres), "PostgreSQL"),
            (Some(Dialect::MySql), "MySQL or MariaDB"),
            (Some(Dialect::Sqlite), "SQLite"),
            (None, "URL"),
        ];
        self.engine = kit::segmented(ui, self.engine, &engines).unwrap_or(self.engine);
        match self.engine {
            Some(Dialect::Sqlite) => _ = self.file.show(ui, app, "File", &[("Browse…", Browse::File)]),
            Some(engine) => self.server_fields(ui, engine),
            None => {
                Field::new(&mut self.url, "Database URL")
                    .mono()
                    .hint("postgres://user@host/database?sslmode=require")
                    .autofocus()
                    .captioned(ui);
                Field::new(&mut self.password, "Password").secret().captioned(ui);
            }
        }
        ui.add_space(4.0);
        kit::switch(ui, "This is production: ask for its name before migrating", &mut self.is_production);
        let chevron = if self.shows_more { Icon::CHEVRON_DOWN } else { Icon::CHEVRON_RIGHT };
        self.shows_more ^= ui.add(Button::new("More options").icon(chevron).quiet().small()).clicked();
        if self.shows_more {
            Field::new(&mut self.include, "Only these tables or schemas").mono().hint("sales.*, users").captioned(ui);
            Field::new(&mut self.password_command, "Command that prints the password")
                .mono()
                .hint("pass show shop/db")
                .captioned(ui);
        }
    }
}

impl Dialog for Connect {
    fn title(&self) -> String {
        "Connect to a database".to_owned()
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(
            ui,
            "Crowfoot reads the schema, and no rows. A password goes to the system's keychain, never into the diagram.",
        );
        ui.add_space(2.0);
        self.fields(ui, app);
        match &self.outcome {
            Some(Ok(engine)) => _ = kit::badge(ui, &format!("Connected to {engine}"), kit::colours(ui).added),
            Some(Err(reason)) => kit::problem(ui, reason),
            None => {
                _ = self
                    .task
                    .as_ref()
                    .and(crate::bars::visible_job(ui, app))
                    .map(|job| kit::muted(ui, crate::bars::stage(job)))
            }
        }
        let location = self.location().filter(|_| self.task.is_none());
        let (imports, tests) = kit::footer(ui, |ui| {
            let imports =
                ui.add_enabled(location.is_some(), Button::new("Connect").primary()).clicked() || kit::submitted(ui);
            (imports, ui.add_enabled(location.is_some(), Button::new("Test")).clicked())
        });
        if let Some(location) = location.filter(|_| imports || tests) {
            self.start(app, location, imports);
        }
        match Task::take(&mut self.task) {
            Some(Ok(Reply::Imported { diagram, notices })) => {
                app.open(diagram);
                if let Some(all) = notices.into_iter().reduce(|all, notice| format!("{all}\n{notice}")) {
                    app.notify(all);
                }
                ui.close();
            }
            Some(Ok(Reply::Tested(engine))) => self.outcome = Some(Ok(engine)),
            Some(Err(error)) => self.outcome = Some(Err(format!("{error:#}"))),
            None => {}
        }
    }
}
