//! What is masked, what is left readable, and what comes back from a mask.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use signoff_secrets::{Origins, Secrets, Stream, is_env_file};

const TOKEN: &str = "q7Zx3Lm9Vb2Nc8Rt5Yw1Hk4Pd6Fs0JaE";

struct Scene {
    secrets: Secrets,
    top: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scene {
    /// The files are under `home` or `work`.
    fn new(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().to_owned();
        let variables = variables.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        let origins = Origins { home: top.join("home"), workspace: top.join("work"), variables, ..Origins::default() };
        let scene = Self { secrets: Secrets::new(origins), top, _folder: folder };
        files.iter().for_each(|(path, text)| scene.write(path, text));
        scene
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.top.join(path).parent().unwrap()).unwrap();
        fs::write(self.top.join(path), text).unwrap();
    }

    fn mask(&self, text: &str) -> String {
        self.secrets.masker().mask(text).into_owned()
    }
}

#[test]
fn env_files_are_known_by_name() {
    let secret = ".env .ENV .env.local .env-prod .env_backup .env* prod.env *.env prod.env.bak .env~ .envrc \
        .envrc.local .dev.vars .dev.vars.staging app.env.production .flaskenv .secrets";
    let honest = ".env.example .env.local.sample example.env .envrc.template .dev.vars.example env .environment \
        vite.env.ts env.py go.env .envoy.yaml .secrets.baseline";
    for (names, expected) in [(secret, true), (honest, false)] {
        names.split_whitespace().for_each(|name| assert_eq!(is_env_file(Path::new(name)), expected, "{name}"));
    }
}

#[test]
fn every_logins_format_is_read() {
    let logins = [
        (".npmrc", "registry=https://npm.example.test/\n//npm.example.test/:_authToken=@\nalways-auth=true"),
        (".yarnrc.yml", "npmScopes:\n  acme:\n    npmAuthToken: \"@\""),
        (".pypirc", "[pypi]\nusername = __token__\npassword = @"),
        (".config/pip/pip.conf", "[global]\nindex-url = https://me:@\u{1}pypi.example.test/simple"),
        (".cargo/credentials.toml", "[registries.acme]\ntoken = \"Bearer @\""),
        (".m2/settings.xml", "<server><username>me</username><password>@</password></server>"),
        (".gradle/gradle.properties", "org.gradle.jvmargs=-Xmx2g\nacmePassword=@"),
        (".nuget/NuGet/NuGet.Config", "<add key=\"ClearTextPassword\" value=\"@\" />"),
        (".gem/credentials", "---\n:rubygems_api_key: @"),
        (".bundle/config", "BUNDLE_GEMS__EXAMPLE__TEST: \"me:@\""),
        (".composer/auth.json", r#"{"http-basic":{"example.test":{"username":"me","password":"@"}}}"#),
        (".netrc", "machine example.test login me password @"),
        (".pgpass", "localhost:5432:*:me:@"),
        (".cache/huggingface/token", "@\n"),
        (".gitconfig", "[url \"https://@\u{1}example.test/\"]\ninsteadOf = x\n[http]\nextraheader = X: y"),
        (".gitconfig", "[http]\nextraheader = AUTHORIZATION: basic @"),
        (".config/fish/config.fish", "set -gx EDITOR vi\nset -gx ACME_API_KEY @"),
        (".cache/huggingface/stored_tokens", "[work]\nhf_token = @"),
        (".zshrc", "export PATH=$HOME/bin:$PATH\nexport ACME_API_KEY='@'"),
    ];
    for (file, form) in logins {
        for secret in [TOKEN, "plain-dummy-phrase"] {
            let with = |value: &str| form.replace('@', value).replace('\u{1}', "@");
            let masked = Scene::new(&[(&format!("home/{file}"), &with(secret))], &[]).mask(&with(secret));
            let mask = &masked[masked.find("[redacted ").unwrap_or_else(|| panic!("{file}: {masked}"))..];
            assert_eq!(masked, with(&mask[..=mask.find(']').unwrap()]), "{file}");
        }
    }
}

#[test]
fn an_env_file_shows_its_names_and_settings() {
    let lines = [
        ("export API_KEY = \"abc$def\" # ours\r", "export API_KEY = \"[redacted API_KEY]\" # ours\r"),
        ("URL=postgres://me:sw0rd@db/app # local", "URL=postgres://me:[redacted URL]@db/app # local"),
        ("# OLD_TOKEN=retired-value", "# OLD_TOKEN=[redacted OLD_TOKEN]"),
        ("DB_PASS=orchid", "DB_PASS=[redacted DB_PASS]"),
        ("STRIPE=whatever-this-is", "STRIPE=[redacted STRIPE]"),
        ("FEED=https://example.test/a?key=abc123def&x=1", "FEED=https://example.test/a?key=[redacted FEED]&x=1"),
        ("CERT=\"-----BEGIN PRIVATE KEY-----", "CERT=\"-----BEGIN PRIVATE KEY-----"),
        ("c2Vjb25kIGxpbmU9c2Vjb25k==", "[redacted CERT]"),
    ];
    let (file, masked): (Vec<_>, Vec<_>) = lines.into_iter().unzip();
    let scene = Scene::new(&[("work/.env", &file.join("\n"))], &[]);
    assert_eq!(scene.mask(&file.join("\n")), masked.join("\n"));
    assert_eq!(scene.mask("an orchid, and sw0rd"), "an orchid, and [redacted URL]");
}

#[test]
fn settings_and_defaults_mask_nothing() {
    let honest = "PORT=3000\nDEBUG=true\nNODE_ENV=development\nAPI_URL=http://localhost:3000/api\nAPP_NAME=MyApplication\n\
        AWS_REGION=ap-southeast-2\nPOSTGRES_PASSWORD=postgres\nDATABASE_URL=postgres://postgres:postgres@localhost/app\n\
        SECRET_KEY=change-me-in-production\nAPI_TOKEN=${OTHER_TOKEN}\nKEY_FILE=./certs/dev.pem\nTOKEN_LIFETIME=3600\n\
        NEXTAUTH_URL=http://localhost:3000\nMAX_TOKENS=4096\nEMPTY_TOKEN=\nSHARED_KEY=in-the-template-2\nuse flake\n\
        SETTINGS=config.settings.local\nADMIN=someone@example.test\n";
    let variables = [
        ("PWD", "/srv/Some1Place2Far3Away.d"),
        ("SSH_AUTH_SOCK", "/run/agent"),
        ("GIT_AUTHOR_NAME", "Test Author"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("GITHUB_SHA", "3f2a9c1d5e7b4a6c8d0e3f2a9c1d5e7b4a6c8d0e"),
    ];
    let scene = Scene::new(&[("work/.env", honest), ("work/.env.example", "SHARED_KEY=in-the-template-2")], &variables);
    let text = format!("{honest}{}", variables.map(|(name, value)| format!("{name}={value}\n")).concat());
    assert_eq!(scene.mask(&text), text);
}

#[test]
fn a_secret_inside_a_longer_value_is_masked() {
    for (name, form, secret) in [
        ("DATABASE_URL", "postgres://app:{}@db.test/x", "Lk19ab/Cd3f+Gh"),
        ("AZURE_STORAGE", "Protocol=https;AccountKey={};Suffix=core", "Zm9vYmFy/Qm+A=="),
        ("OTLP_HEADERS", "team=blue,x-api-key={}", "dummy-value-7"),
        ("MAVEN_OPTS", "-Xmx2g -Dnexus.password={} -Dtoken.file=/a/b", "dummy-value-7"),
        ("SMTP_PASSWORD", "{}", "/Lk7summertime"),
    ] {
        let value = form.replace("{}", secret);
        assert_eq!(Scene::new(&[], &[(name, &value)]).mask(&value), form.replace("{}", &format!("[redacted {name}]")));
    }
    let cut_by_a_loader = Scene::new(&[("work/.env", "DB_PASSWORD=Lk1a9fj3kd8#prod")], &[]).mask("Lk1a9fj3kd8");
    assert_eq!(cut_by_a_loader, "[redacted DB_PASSWORD]");
}

#[test]
fn names_that_code_has_too_stay_readable_in_it() {
    let file = "APP_ID=acme_billing_service\nAWS_LOCATION=us-east-1\nPYTHON=python3.11\nSQS_JOBS=notifications\n\
        PARTITION_KEY=tenant_id\nPACKAGES=http://host.test:8080/@scope/name\n";
    let code = "import acme_billing_service # us-east-1 python3.11 notifications tenant_id host.test:8080/@scope/name";
    assert_eq!(Scene::new(&[("work/.env", file)], &[]).mask(code), code);
}

#[test]
fn encodings_and_cuts_are_masked() {
    let scene = Scene::new(&[], &[("NPM_TOKEN", TOKEN), ("DB_PASSWORD", "p@ss/w\"rd é1")]);
    let spelt = ["p%40ss%2Fw%22rd%20%C3%A91", "p%40ss/w%22rd%20%C3%A91", "p@ss/w\\\"rd é1", "p@ss/w\\\"rd \\u00e91"];
    spelt.iter().for_each(|text| assert_eq!(scene.mask(text), "[redacted DB_PASSWORD]"));
    for before in ["", "a", "me:", "user:"] {
        let encoded = BASE64_STANDARD.encode(format!("{before}{TOKEN}\n"));
        let left = scene.mask(&encoded).replace("[redacted NPM_TOKEN]", "");
        assert!(left.len() <= before.len() * 4 / 3 + 6, "{left}");
    }
    assert_eq!(scene.mask(&format!("{}…", &TOKEN[..24])), "[redacted NPM_TOKEN]…");
}

#[test]
fn the_result_does_not_depend_on_where_pieces_end() {
    let scene = Scene::new(&[], &[("A_TOKEN", TOKEN), ("B_TOKEN", "é-un-nom"), ("PASS", "orchid")]);
    let text = format!("é {TOKEN}{TOKEN} é-un-nom, PASS=orchid; {} é-un", &TOKEN[..20]);
    let whole = scene.mask(&text);
    assert_eq!(whole.matches("[redacted ").count(), 5, "{whole}");
    for size in 1..text.len() {
        let (mut stream, letters) = (Stream::new(scene.secrets.clone()), text.chars().collect::<Vec<_>>());
        let pieces: String = letters.chunks(size).map(|piece| stream.push(&String::from_iter(piece), false)).collect();
        assert_eq!(pieces + &stream.push("", true), whole, "{size}");
    }
}

#[test]
fn a_reader_that_cannot_wait_gets_no_more_than_three_letters() {
    let mut stream = Stream::new(Scene::new(&[], &[("A_TOKEN", TOKEN)]).secrets);
    let shown: String = TOKEN.split_inclusive(|_| true).map(|it| stream.push(it, false) + &stream.release()).collect();
    assert_eq!(shown + &stream.push(".", true), "q7Z[redacted A_TOKEN].");
}

#[test]
fn a_mask_turns_back_only_into_what_the_same_file_holds() {
    let scene = Scene::new(&[("work/.env", "A_KEY=first-value"), ("work/.env.local", "A_KEY=other-value")], &[]);
    let unmask = |original| scene.secrets.masker().unmask("b = [redacted A_KEY]", original).map(String::from).ok();
    assert_eq!(unmask("a = other-value").unwrap(), "b = other-value");
    assert_eq!(unmask("a = [redacted A_KEY]").unwrap(), "b = [redacted A_KEY]");
    assert_eq!((unmask("a = 1"), unmask("first-value, other-value")), (None, None));
    assert!(scene.secrets.masker().refuse_masks("print('[redacted email]')").is_ok());
}

#[test]
fn new_and_replaced_values_are_both_masked() {
    let scene = Scene::new(&[("work/.env", "A_KEY=first-value")], &[]);
    assert_eq!(scene.mask("first-value"), "[redacted A_KEY]");
    scene.write("work/.env", "A_KEY=a-longer-value");
    scene.write("home/.npmrc", "_authToken=third-value");
    scene.secrets.search();
    let masked = scene.mask("first-value a-longer-value third-value");
    assert_eq!(masked, "[redacted A_KEY] [redacted A_KEY] [redacted _authToken]");
}

#[test]
fn a_structure_keeps_its_own_words() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Mode {
        AcceptEdits,
    }
    let masker = Scene::new(&[], &[("A_KEY", "AcceptEdits")]).secrets.masker();
    let masked = masker.mask_data(&(Mode::AcceptEdits, vec!["AcceptEdits".to_owned()]));
    assert_eq!(masked, Some((Mode::AcceptEdits, vec!["[redacted A_KEY]".to_owned()])));
}
