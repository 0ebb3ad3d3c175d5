//! A session's mode and model as an editor's menus: as config options, and as the older `modes`.

use agent_client_protocol::v1::schema as acp;
use signoff_protocol::{Command, Mode, Refusal};

const MODE: &str = "mode";
const MODEL: &str = "model";

pub struct Settings {
    pub mode: Mode,
    pub model: String,
    /// Empty until the providers have answered.
    pub models: Vec<String>,
}

impl Settings {
    pub fn modes(&self) -> acp::SessionModeState {
        let entry = |mode: Mode| acp::SessionMode::new(mode.to_string(), mode.label()).description(mode.description());
        acp::SessionModeState::new(self.mode.to_string(), Mode::ALL.map(entry).into())
    }

    pub fn options(&self) -> Vec<acp::SessionConfigOption> {
        let modes = Mode::ALL.map(|mode| {
            acp::SessionConfigSelectOption::new(mode.to_string(), mode.label()).description(mode.description())
        });
        let unlisted = (!self.models.contains(&self.model)).then_some(&self.model);
        let models = unlisted.into_iter().chain(&self.models);
        let models: Vec<_> = models.map(|model| acp::SessionConfigSelectOption::new(model.clone(), model)).collect();
        vec![
            acp::SessionConfigOption::select(MODE, "Mode", self.mode.to_string(), Vec::from(modes))
                .category(acp::SessionConfigOptionCategory::Mode),
            acp::SessionConfigOption::select(MODEL, "Model", self.model.clone(), models)
                .category(acp::SessionConfigOptionCategory::Model),
        ]
    }
}

pub fn set_mode(name: &str) -> Result<Command, Refusal> {
    let known = || Mode::ALL.map(|mode| mode.to_string()).join(", ");
    let mode =
        name.parse().map_err(|_| Refusal::invalid(format!("there is no mode `{name}`; there are {}", known())))?;
    Ok(Command::SetMode { mode })
}

pub fn set_option(request: &acp::SetSessionConfigOptionRequest) -> Result<Command, Refusal> {
    match (&*request.config_id.0, &request.value) {
        (MODE, acp::SessionConfigOptionValue::ValueId { value }) => set_mode(&value.0),
        (MODEL, acp::SessionConfigOptionValue::ValueId { value }) => Ok(Command::SetModel { model: value.to_string() }),
        _ => Err(Refusal::invalid("the options are `mode` and `model`, and each takes one of its listed values")),
    }
}
