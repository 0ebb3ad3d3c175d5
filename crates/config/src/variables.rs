//! Variables inside the text of a setting.

/// Fills in `${VAR}` and `${VAR:-default}`, or names the variable that is missing.
pub(crate) fn expand<'a>(text: &'a str, mut value_of: impl FnMut(&str) -> Option<&'a str>) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((inside, after)) = after.split_once('}')
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, or)| (name, Some(or)));
        expanded.extend([before, value_of(name).or(default).ok_or(name)?]);
        rest = after;
    }
    Ok(expanded + rest)
}
