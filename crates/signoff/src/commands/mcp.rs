//! `signoff mcp`.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};
use signoff_config::Settings;
use signoff_mcp::{Login, LoginOptions, Mcp};
use signoff_process::Program;
use signoff_protocol::{McpServer, Reply, counted};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output::{self, BOLD};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(Subcommand)]
pub enum Action {
    /// Connect to each server, and show its tools or why it is down
    List,
    /// Declare a server: `add NAME URL`, or `add NAME -- COMMAND...`
    Add(Addition),
    /// Remove a server from the settings
    Remove { name: String },
    /// Log in to a server, through your browser
    Login {
        name: String,
        /// For a server that does not let clients register. A secret goes in MCP_CLIENT_SECRET
        #[arg(long)]
        client_id: Option<String>,
        /// The loopback port that the browser returns to
        #[arg(long)]
        port: Option<u16>,
    },
    /// Forget a server's tokens
    Logout { name: String },
}

#[derive(Args)]
pub struct Addition {
    name: String,
    /// A URL, or a program and its arguments
    #[arg(required = true)]
    target: Vec<String>,
    /// Which settings file it goes to
    #[arg(long, value_enum, default_value = "user")]
    scope: Scope,
    /// A variable for the program
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for the URL
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scope {
    User,
    Project,
    Local,
}

pub async fn run(launch: Launch, action: Option<Action>) -> Result<Exit, Failure> {
    let settings = &launch.settings;
    // They say why a declared server is missing.
    settings.warnings.iter().for_each(|warning| output::note(&output::warning(warning)));
    let said = match action.unwrap_or(Action::List) {
        Action::List => return list(&launch).await,
        Action::Add(addition) => {
            let scope = match addition.scope {
                Scope::User => signoff_config::Scope::User,
                Scope::Project => signoff_config::Scope::Project,
                Scope::Local => signoff_config::Scope::Local,
            };
            let file = settings.add_mcp_server(scope, &addition.name, &addition.server()?)?;
            format!("Added {} to {}", addition.name, file.display())
        }
        Action::Remove { name } => format!("Removed {name} from {}", settings.remove_mcp_server(&name)?.display()),
        Action::Login { name, client_id, port } => {
            let client_secret = settings.env.get("MCP_CLIENT_SECRET").map(str::to_owned);
            log_in(settings, &name, LoginOptions { client_id, client_secret, port: port.unwrap_or(0) }).await?;
            format!("Logged in to {name}.")
        }
        Action::Logout { name } => match settings.mcp_servers.get(&name).map(|entry| &entry.server) {
            None => return Err(Failure::usage(signoff_mcp::Error::NoSuchServer(name))),
            Some(McpServer::Http { url, .. })
                if signoff_mcp::log_out(&settings.dirs, url).map_err(Failure::failed)? =>
            {
                format!("Logged out of {name}.")
            }
            Some(_) => format!("There was no login for {name}."),
        },
    };
    output::print(&output::plain(&said))?;
    Ok(Exit::Done)
}

impl Addition {
    fn server(&self) -> Result<McpServer, Failure> {
        let pairs = |texts: &[String], separator: char| -> Result<BTreeMap<_, _>, _> {
            let pair = |text: &String| match text.split_once(separator) {
                Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
                None => Err(Failure::usage(format!("`{text}` needs a `{separator}` between name and value"))),
            };
            texts.iter().map(pair).collect()
        };
        match &self.target[..] {
            [url] if url.contains("://") && self.env.is_empty() => {
                Ok(McpServer::Http { url: url.clone(), headers: pairs(&self.header, ':')? })
            }
            [command, args @ ..] if !command.contains("://") && self.header.is_empty() => {
                Ok(McpServer::Stdio { command: command.clone(), args: args.to_vec(), env: pairs(&self.env, '=')? })
            }
            _ => Err(Failure::usage("a URL takes only --header, and a program only arguments and --env")),
        }
    }
}

async fn list(launch: &Launch) -> Result<Exit, Failure> {
    let mcp = Mcp::start(&launch.settings, &BTreeMap::new());
    mcp.settle().await;
    let servers = mcp.summaries();
    mcp.shut_down().await;

    if !launch.settings.awaiting_trust.is_empty() {
        output::note(&output::warning("this folder's own servers, if it has any, wait for `signoff trust`"));
    }
    if launch.json {
        output::print_json(&Reply::McpServers { servers })?;
    } else if servers.is_empty() {
        output::note("No MCP server is in use; add one with `signoff mcp add`.");
    } else {
        for server in servers {
            let tools = match server.tools.len() {
                0 => String::new(),
                count => format!(", with {}: {}", counted(count, "tool"), server.tools.join(", ")),
            };
            output::print(&format!(
                "{}: {}",
                output::paint(BOLD, &server.name),
                output::plain(&(server.state + &tools))
            ))?;
        }
    }
    Ok(Exit::Done)
}

async fn log_in(settings: &Settings, name: &str, options: LoginOptions) -> Result<(), Failure> {
    let login = Login::start(settings, name, options).await.map_err(Failure::failed)?;
    output::print(&output::one_line(login.url()))?;
    output::note(
        "Approve the login on that page. If the browser is on another machine, paste the address that it ends on.",
    );
    if std::io::stderr().is_terminal() {
        let opener = Program::new(OPENER, [login.url()]);
        // The address is on the screen, should there be no browser.
        tokio::spawn(async move { opener.run(&[], Duration::MAX).await });
    }
    let pasted = async {
        match BufReader::new(tokio::io::stdin()).lines().next_line().await {
            Ok(Some(address)) => address,
            _ => std::future::pending().await,
        }
    };
    login.finish(pasted).await.map_err(Failure::failed)
}
