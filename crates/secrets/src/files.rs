//! The files that hold secrets, by their names.

use std::path::Path;

/// Under the home folder. No build or test needs these, so they cannot be read.
pub(crate) const HIDDEN: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".netrc",
    ".git-credentials",
    ".config/git/credentials",
    ".password-store",
    ".local/share/keyrings",
    ".config/op",
    ".config/sops/age",
    ".vault-token",
    ".aws",
    ".azure",
    ".config/gcloud",
    ".config/doctl",
    ".config/rclone",
    ".oci",
    ".boto",
    ".s3cfg",
    ".fly/config.yml",
    ".config/.wrangler/config",
    ".wrangler/config",
    ".local/share/com.vercel.cli",
    ".config/netlify",
    ".config/stripe",
    ".kube",
    ".docker/config.json",
    ".config/containers/auth.json",
    ".config/gh",
    ".config/hub",
    ".config/glab-cli",
    ".config/github-copilot",
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".local/share/opencode/auth.json",
    ".bash_history",
    ".zsh_history",
    ".local/share/fish/fish_history",
];

/// Under the home folder. Tools log in to registries and databases with these, so they are read, and masked.
pub(crate) const LOGINS: &[&str] = &[
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".bunfig.toml",
    ".config/pnpm/rc",
    ".pypirc",
    ".pip/pip.conf",
    ".config/pip/pip.conf",
    ".config/uv/uv.toml",
    ".local/share/uv/credentials/credentials.toml",
    ".config/pypoetry/auth.toml",
    "Library/Application Support/pypoetry/auth.toml",
    ".condarc",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".cargo/config",
    ".cargo/config.toml",
    ".config/go/env",
    ".m2/settings.xml",
    ".gradle/gradle.properties",
    ".sbt/.credentials",
    ".ivy2/.credentials",
    ".nuget/NuGet/NuGet.Config",
    ".gem/credentials",
    ".local/share/gem/credentials",
    ".bundle/config",
    ".composer/auth.json",
    ".config/composer/auth.json",
    ".config/dart/pub-tokens.json",
    ".config/helm/repositories.yaml",
    ".terraformrc",
    ".terraform.d/credentials.tfrc.json",
    ".pulumi/credentials.json",
    ".cache/huggingface/token",
    ".cache/huggingface/stored_tokens",
    ".kaggle/kaggle.json",
    ".databrickscfg",
    ".sentryclirc",
    ".pgpass",
    ".my.cnf",
];

/// Under the home folder. They are masked like logins, since people keep tokens among their settings.
pub(crate) const SETTINGS: &[&str] = &[
    ".gitconfig",
    ".config/git/config",
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".bash_aliases",
    ".config/fish/config.fish",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".claude/settings.json",
];

/// Hidden files whose values are masked too, for what runs outside the sandbox.
pub(crate) const HIDDEN_LOGINS: &[&str] = &[
    ".netrc",
    ".git-credentials",
    ".config/git/credentials",
    ".vault-token",
    ".aws/credentials",
    ".docker/config.json",
    ".config/gh/hosts.yml",
    ".claude/.credentials.json",
    ".codex/auth.json",
];

/// A variable that moves a file or folder, with where that usually is.
pub(crate) const MOVED_BY: &[(&str, &str)] = &[
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("CARGO_HOME", ".cargo"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("COMPOSER_HOME", ".composer"),
    ("HF_HOME", ".cache/huggingface"),
    ("DOCKER_CONFIG", ".docker"),
    ("GH_CONFIG_DIR", ".config/gh"),
    ("NPM_CONFIG_USERCONFIG", ".npmrc"),
    ("npm_config_userconfig", ".npmrc"),
    ("PIP_CONFIG_FILE", ".pip/pip.conf"),
    ("UV_CONFIG_FILE", ".config/uv/uv.toml"),
    ("GIT_CONFIG_GLOBAL", ".gitconfig"),
    ("PGPASSFILE", ".pgpass"),
    ("NETRC", ".netrc"),
];

/// The logins that a project can have of its own.
const PROJECT_LOGINS: &[&str] = &[
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    ".pypirc",
    "pip.conf",
    "uv.toml",
    "gradle.properties",
    "nuget.config",
    ".netrc",
    ".pgpass",
    ".sentryclirc",
    ".mcp.json",
];
/// In the name of an env file that is written to be shared.
pub(crate) const TEMPLATES: [&str; 6] = ["example", "sample", "template", "dist", "tpl", "tmpl"];
/// After `app.env.`, where another ending would make it source code.
const STAGES: [&str; 6] = ["dev", "development", "prod", "production", "staging", "test"];
/// After the name of a file's copy.
const COPIES: [&str; 7] = ["~", ".bak", ".backup", ".old", ".orig", ".save", ".local"];

/// Folders of installed packages, at any depth.
const PACKAGES: &str = "node_modules site-packages dist-packages .venv .tox .pnpm-store .gradle .m2 .cargo .rustup \
    .cache .npm .nvm .pyenv .rbenv .sdkman .asdf .nuget .pub-cache";
const SYSTEM: [&str; 7] =
    ["/usr/lib", "/usr/share", "/usr/local/lib", "/usr/local/share", "/nix", "/snap", "/opt/homebrew"];

/// A file of variables, such as `.env.local`, `prod.env` or `.envrc`, or a shell pattern that stands for some.
pub fn is_env_file(path: &Path) -> bool {
    let name = lowercase_name(path);
    let original = COPIES.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    let is_variant_of = |stem: &&str| {
        original.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '*', '-', '_', ' ']))
    };
    let is_named_so = [".env", ".envrc", ".dev.vars", ".flaskenv"].iter().any(is_variant_of)
        || original == ".secrets"
        || original.rsplit_once(".env.").is_some_and(|(_, stage)| STAGES.contains(&stage))
        // Go and React Native keep their defaults in files of such names.
        || (original.ends_with(".env") && !["go.env", ".xcode.env"].contains(&original));
    is_named_so && !original.split(['.', '-', '_']).any(|part| TEMPLATES.contains(&part))
}

/// `.env` and `.env.*`, which are private even where git tracks them.
pub(crate) fn is_dotenv(path: &Path) -> bool {
    lowercase_name(path).strip_prefix(".env").is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '*']))
}

/// A project's own login to a registry, such as its `.npmrc`.
pub fn is_login_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| PROJECT_LOGINS.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

/// Whether `path` is one of the keys and logins in `home`, or lies in one.
pub fn is_home_secret(home: &Path, path: &Path) -> bool {
    path.strip_prefix(home).is_ok_and(|below| HIDDEN.iter().chain(LOGINS).any(|secret| below.starts_with(secret)))
}

/// Whether `path` came with a toolchain or a package. An env file there is a default or a fixture, and is needed.
pub fn is_part_of_a_tool(path: &Path) -> bool {
    let is_in_go_modules = path.ancestors().any(|folder| folder.ends_with("pkg/mod"));
    is_in_go_modules
        || SYSTEM.iter().any(|folder| path.starts_with(folder))
        || path.iter().any(|step| PACKAGES.split_whitespace().any(|known| step == known))
}

fn lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
