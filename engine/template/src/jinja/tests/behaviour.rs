//! Trust, laziness, errors and limits, which a table of results cannot show.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use playbox_value::{Error, ErrorKind, LazyMap, Map, Result, Source, Text, Value};

use super::{parse, render_file, trusted, variables};
use crate::jinja::{self, Engine, Filter, Lookup, Options, Plugins, Vaults};

fn render(template: &str) -> Result<Value> {
    Engine::default().scope(&variables()).render(&trusted(template))
}

fn failure(template: &str) -> Error {
    render(template).expect_err(template)
}

#[test]
fn a_hyphen_in_a_key_is_explained() {
    let error = failure("id={{ result.outputs.ec2-id.value }}");
    assert!(error.is_undefined() && error.message.contains("'ec2-id' exists"), "{error}");
    assert_eq!(error.hint.as_deref(), Some("write `result.outputs['ec2-id'].value`"));
    assert_eq!(error.span.as_ref().unwrap().text(), "result.outputs.ec2-id.value");
    assert_eq!(failure("{{ e.z-1 }}").message, "object of type 'dict' has no attribute 'z'");
}

#[test]
fn slips_get_hints() {
    for (template, hint) in [
        ("{{ peeple | length }}", "did you mean `people`?"),
        ("{{ result.output.x }}", "did you mean `outputs`?"),
        ("{{ d.items }}", "`.items` is a method of dictionaries; for the key, write `['items']`"),
        ("{% for x in l %}{% endfro %}", "did you mean `endfor`?"),
        ("{{ l[{{ n }}] }}", "this is already an expression: write the variable without `{{ }}`"),
    ] {
        assert_eq!(failure(template).hint.as_deref(), Some(hint), "{template}");
    }
}

#[test]
fn an_error_points_into_the_variable_that_caused_it() {
    let variables = parse("outer: '{{ inner }}'\ninner: \"é {{ 1 + absent }}\"\n");
    let error = Engine::default().scope(&variables).variable("outer").unwrap_err();
    let expected = "error: 'absent' is undefined\n --> variables.yml:2:18\n  |\n2 | inner: \"é {{ 1 + absent }}\"\n  |                  ^^^^^^";
    assert_eq!(error.render(false), expected);
}

#[test]
fn a_secret_file_is_never_quoted() {
    let error =
        jinja::check_file(&Source::secret("vault.j2", "a\nhunter2 {{ 1 + }}"), &Options::default()).unwrap_err();
    let report = error.render(false);
    assert!(report.contains("vault.j2:2:16") && !report.contains("hunter2"), "{report}");
}

#[test]
fn data_is_never_evaluated() {
    let (engine, mut variables) = (
        Engine::default(),
        parse("wrapped: '<{{ heard }}>'\nlisted: ['{{ heard }}']\nquoted: \"{{ '{{ 1 + 1 }}' }}\""),
    );
    variables.insert("heard", "{{ 1 + 1 }}");
    variables.insert("check", "1 == 1");
    let scope = engine.scope(&variables);
    for route in [
        "heard",
        "wrapped[1:-1]",
        "listed[0]",
        "vars.heard",
        "lookup('list', heard, '{{ [] }}')[0]",
        "lookup('list', quoted, '{{ [] }}')[0]",
    ] {
        let once = scope.render(&trusted(&format!("{{{{ {route} }}}}"))).unwrap();
        assert_eq!(scope.render(&once).unwrap(), "{{ 1 + 1 }}", "{route}");
        assert!(scope.evaluate(&once).unwrap_err().message.contains("untrusted"), "{route}");
    }
    assert!(scope.condition(&trusted("{{ check }}")).unwrap_err().message.contains("untrusted"));
}

/// The filter `counted`, the lookup `counted` and a vault, which all count their calls.
struct Counter(Arc<AtomicUsize>);

impl Plugins for Counter {
    fn filter(&self, name: &str) -> Option<Filter> {
        let calls = self.0.clone();
        (name == "counted").then(|| Filter::new(move |_, _, _| Ok(calls.fetch_add(1, Relaxed).into())))
    }

    fn lookup(&self, name: &str) -> Option<Lookup> {
        let calls = self.0.clone();
        (name == "counted").then(|| Lookup::new(move |_, _| Ok(vec![calls.fetch_add(1, Relaxed).into()])))
    }
}

impl Vaults for Counter {
    fn decrypt(&self, _: &str, _: &playbox_context::Context) -> Result<Vec<u8>> {
        Ok(format!("{{{{ {} }}}}", self.0.fetch_add(1, Relaxed)).into_bytes())
    }
}

/// What each template gives in turn, in one scope.
fn counted(variables: &str, templates: &[&str]) -> Vec<String> {
    let (mut engine, counter) = (Engine::default(), Arc::new(Counter(Arc::default())));
    engine.plugins = Some(counter.clone());
    engine.vaults = Some(counter);
    let variables = parse(variables);
    let scope = engine.scope(&variables);
    templates.iter().map(|template| scope.render(&trusted(template)).unwrap().to_string()).collect()
}

#[test]
fn a_pure_variable_is_rendered_once_and_a_lookup_once_for_each_template() {
    assert_eq!(counted("x: '{{ 0 | counted }}'", &["{{ x }}", "{{ x }}"]), ["0", "0"]);
    assert_eq!(counted("x: '{{ y }}'\ny: '{{ lookup(\"counted\") }}'", &["{{ x }}{{ x }}", "{{ x }}"]), ["00", "1"]);
}

#[test]
fn only_what_is_read_is_rendered_or_decrypted() {
    let variables = "d: {unused: '{{ lookup(\"counted\") }}', sealed: !vault x, plain: 7}";
    let templates = [
        "{{ d.plain }} {{ d is defined }} {{ 'unused' in d }} {{ (d | default({})).plain }} {{ d | length }}",
        "{{ d.sealed }}",
        "{{ d.sealed }}",
    ];
    assert_eq!(counted(variables, &templates), ["7 True True 7 3", "{{ 0 }}", "{{ 0 }}"]);
}

#[test]
fn a_list_that_is_passed_on_or_reached_into_keeps_its_other_entries_unread() {
    let variables = "n: 1\nl: [{name: '{{ n }}', key: '{{ lookup(\"counted\") }}'}]\nd: {a: '{{ l }}'}";
    for template in [
        "{% set x = l %}{{ x[0].name }}",
        "{% with x = l + l %}{{ x[1].name }}{% endwith %}",
        "{% for x in l %}{{ x.name }}{% endfor %}",
        "{% for k, v in d.items() %}{{ v[0].name }}{% endfor %}",
        "{{ l | selectattr('name', 'eq', 1) | list | map(attribute='name') | join }}",
        "{{ (l | first).name if l is sequence }}",
        "{{ (d | dict2items | last).value[0].name }}",
    ] {
        assert_eq!(counted(variables, &[template, "{{ l[0].key }}"]), ["1", "0"], "{template}");
    }
}

/// Hosts that all have the same variables.
struct Hosts(Arc<Engine>, Map);

impl Hosts {
    fn variables(&self, host: &str) -> Map {
        let mut variables = self.1.clone();
        variables.insert("inventory_hostname", host);
        variables.insert("hostvars", Value::Lazy(Arc::new(Hosts(self.0.clone(), self.1.clone()))));
        variables
    }
}

impl LazyMap for Hosts {
    fn get(&self, host: &str) -> Option<Value> {
        self.keys().contains(&host.into()).then(|| self.0.variables_value(Arc::new(self.variables(host))))
    }

    fn keys(&self) -> Vec<Text> {
        vec!["a".into(), "b".into()]
    }
}

#[test]
fn another_hosts_variables_are_rendered_as_that_host() {
    let shared = "me: {name: '{{ inventory_hostname }}', peer: '{{ hostvars.b.me.name }}'}\nbag: []\ncycle: '{{ hostvars.b.cycle }}'";
    let hosts = Hosts(Arc::default(), parse(shared));
    let variables = hosts.variables("a");
    let render = |template| hosts.0.scope(&variables).render(&trusted(template));
    assert_eq!(render("{{ me }} {{ hostvars['b'].me.peer }}").unwrap(), "{'name': 'a', 'peer': 'b'} b");
    assert_eq!(
        render("{% for name, host in hostvars.items() %}{{ name }}{{ host.get('me').name }}{% endfor %}").unwrap(),
        "aabb"
    );
    assert_eq!(render("{{ hostvars.a.bag.append(1) }}{{ hostvars.b.bag }}").unwrap().to_string(), "[]");
    assert!(render("{{ hostvars.c.me }}").unwrap_err().is_undefined());
    assert!(render("{{ cycle }}").unwrap_err().message.contains("Recursive loop"));
}

#[test]
fn a_mapping_that_holds_itself_is_refused() {
    let hosts = Hosts(Arc::default(), Map::new());
    for template in ["{{ hostvars }}", "{{ hostvars == hostvars }}", "{{ hostvars ~ '' }}", "{{ hostvars | to_json }}"]
    {
        assert_eq!(hosts.0.scope(&hosts.variables("a")).render(&trusted(template)).unwrap_err().kind, ErrorKind::Limit);
    }
}

#[test]
fn a_name_shows_its_errors_in_place() {
    let (engine, variables) = (Engine::default(), variables());
    let name = |text| engine.scope(&variables).render_noting_errors(&trusted(text)).0;
    assert_eq!(name("a {{ missing }} b {{ n }}"), "a << error 1 - 'missing' is undefined >> b 5");
    assert_eq!(
        name("a {{ missing + 1 }} b"),
        "a << error 1 - 'missing' is undefined >><< error 2 - template potentially truncated >>"
    );
}

#[test]
fn check_lists_what_a_template_uses() {
    let usage =
        jinja::check(&trusted("{% for x in xs | a.b.c if x is odd %}{{ loop.index ~ lookup('env', y) }}{% endfor %}"))
            .unwrap();
    let names = |list: &[jinja::Name]| list.iter().map(|name| name.span.text()).collect::<Vec<_>>().join(" ");
    assert_eq!(
        [&usage.variables, &usage.filters, &usage.tests, &usage.lookups].map(|list| names(list)),
        ["xs y", "a.b.c", "odd", "'env'"]
    );
}

#[test]
fn a_rewritten_file_is_compiled_again() {
    let (engine, variables, file) = (Engine::default(), Map::new(), tempfile::NamedTempFile::new().unwrap());
    for content in ["one", "two"] {
        std::fs::write(&file, content).unwrap();
        assert_eq!(
            engine.scope(&variables).render_file_text(file.path(), &Options::default(), &Map::new()).unwrap(),
            content
        );
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let grow = |start, step| {
        format!(
            "{{% set ns = namespace(x={start}) %}}{{% for i in range(999) %}}{{% set ns.x = {step} %}}{{% endfor %}}"
        )
    };
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
    let templates = [
        "{{ range(10 ** 12) }}".to_owned(),
        "{{ 'a' * 10 ** 12 }}".to_owned(),
        "{{ [1] * 10 ** 12 }}".to_owned(),
        "{{ 9 ** 999999999 }}".to_owned(),
        "{{ '%999999999999d' % 1 }}".to_owned(),
        "{{ '{:0999999999999,}'.format(1) }}".to_owned(),
        "{{ 'a'.center(10 ** 12) }}".to_owned(),
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".to_owned(),
        "{% for i in l recursive %}{{ loop(l) }}{% endfor %}".to_owned(),
        "{% for i in range(9999) %}{% set x = 'a' * 10 ** 7 %}{% endfor %}".to_owned(),
        "{{ l.append(l) }}{{ l }}".to_owned(),
        grow("[]", "[ns.x]"),
        grow("[]", "[ns.x, ns.x]"),
        format!("{{{{ {} }}}}", nested("(", ")")),
        format!("{{{{ {} }}}}", nested("not ", "")),
        format!("{{{{ {} }}}}", nested("", " + 1")),
        nested("{% if 1 %}", "{% endif %}"),
    ];
    for template in templates {
        assert_eq!(render(&template).err().map(|error| error.kind), Some(ErrorKind::Limit), "{template:.80}");
    }
}

#[test]
fn input_at_the_limits_fits_a_small_stack() {
    let work = || {
        assert_eq!(render(&format!("{{{{ {}1{} }}}}", "(".repeat(990), ")".repeat(990))).unwrap(), Value::Int(1));
        assert_eq!(render(&format!("{{{{ 1{} }}}}", " + 1".repeat(990))).unwrap(), Value::Int(991));
        let chain = "{% set ns = namespace(x=0) %}{% for i in range(50000) %}{% set ns.x = namespace(next=ns.x) %}{% endfor %}.";
        assert_eq!(render(chain).unwrap(), ".");
        let variables = parse(
            &(0..190)
                .map(|index| format!("v{index}: '{{{{ v{} }}}}'\n", index + 1))
                .chain(["v190: end".to_owned()])
                .collect::<String>(),
        );
        assert_eq!(render_file(&Engine::default().scope(&variables), "{{ v0 }}").unwrap(), "end");
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}
