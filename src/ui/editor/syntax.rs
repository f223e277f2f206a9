//! OpenCL C's syntax for syntect, whose own loader needs a YAML parser that nobody maintains.

use serde::Deserialize;
use std::{collections::HashMap, sync::LazyLock};
use syntect::parsing::{
    Scope, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder,
    syntax_definition::{Context, MatchOperation, MatchPattern, Pattern},
};

/// The context that syntect begins in.
const OUTERMOST: &str = "__start";

pub static SYNTAX: LazyLock<SyntaxSet> = LazyLock::new(|| {
    let mut builder = SyntaxSetBuilder::new();
    builder.add(definition().expect("the embedded syntax is valid"));
    builder.build()
});

#[derive(Deserialize)]
struct Rules {
    code: Vec<Rule>,
    line_comment: Vec<Rule>,
    block_comment: Vec<Rule>,
    /// These hold inside both kinds of comment.
    annotations: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "match")]
    pattern: String,
    scope: Option<String>,
    /// A scope for each group of the pattern.
    #[serde(default)]
    captures: Vec<String>,
    /// The context to enter.
    push: Option<String>,
    #[serde(default)]
    pop: bool,
}

fn definition() -> anyhow::Result<SyntaxDefinition> {
    let rules: Rules = toml::from_str(include_str!("../../../assets/syntax.toml"))?;
    let comment = |own: &[Rule]| context(Some("comment"), own.iter().chain(&rules.annotations));
    Ok(SyntaxDefinition {
        name: "OpenCL C".into(),
        file_extensions: Vec::new(),
        scope: Scope::new("source.opencl")?,
        first_line_match: None,
        hidden: false,
        variables: HashMap::new(),
        contexts: HashMap::from([
            (OUTERMOST.into(), context(None, rules.code.iter())?),
            ("line_comment".into(), comment(&rules.line_comment)?),
            ("block_comment".into(), comment(&rules.block_comment)?),
        ]),
    })
}

fn context<'a>(scope: Option<&str>, rules: impl Iterator<Item = &'a Rule>) -> anyhow::Result<Context> {
    let mut context = Context::new(false);
    context.meta_scope.extend(scope.map(Scope::new).transpose()?);
    context.patterns = rules.map(pattern).collect::<anyhow::Result<_>>()?;
    Ok(context)
}

fn pattern(rule: &Rule) -> anyhow::Result<Pattern> {
    let operation = match &rule.push {
        // syntect lets no other crate write a reference down, but it reads one.
        Some(name) => MatchOperation::Push(vec![serde_json::from_value(serde_json::json!({ "Named": name }))?]),
        None if rule.pop => MatchOperation::Pop,
        None => MatchOperation::None,
    };
    let scope = rule.scope.as_deref().map(Scope::new).transpose()?;
    let mut captures = Vec::new();
    for (group, name) in (1..).zip(&rule.captures) {
        captures.push((group, vec![Scope::new(name)?]));
    }
    Ok(Pattern::Match(MatchPattern::new(
        false,
        rule.pattern.clone(),
        Vec::from_iter(scope),
        Some(captures),
        operation,
        None,
    )))
}
