//! Finds a Kubernetes cluster, and the credentials for it.

use base64::prelude::{BASE64_STANDARD, Engine};
use playbox_manifest::{Needs, Reach};
use serde_json::{Value, json};

use super::kubeconfig::{self, Exec, Kubeconfig, User};
use super::{Finder, Result, invalid, is_on};
use crate::bindings::wit::credentials::Cluster;
use crate::bindings::wit::net::{Route, Tls};
use crate::grant::Address;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub fn find(finder: &Finder, renew: bool) -> Result<Cluster> {
    let (mut cluster, mut user) = configured(finder)?;
    override_with_task(finder, &mut cluster, &mut user);
    let server = cluster.server.as_deref().ok_or_else(|| invalid("The kubeconfig's cluster has no server"))?;
    let scheme = if server.contains("://") { "" } else { "https://" };
    let server = format!("{scheme}{}", server.trim_end_matches('/'));
    let mut tls = Tls {
        verify: !cluster.insecure_skip_tls_verify,
        authorities: pem(finder, &cluster.certificate_authority_data, &cluster.certificate_authority)?,
        client_certificate: pem(finder, &user.client_certificate_data, &user.client_certificate)?,
        client_key: pem(finder, &user.client_key_data, &user.client_key)?,
        server_name: cluster.tls_server_name,
    };
    let mut headers = Vec::from_iter(
        authorization(finder, &user, &server, &mut tls, renew)?.map(|value| ("Authorization".to_owned(), value)),
    );
    headers.extend(user.impersonate.map(|name| ("Impersonate-User".to_owned(), name)));
    headers.extend(user.as_groups.into_iter().flatten().map(|name| ("Impersonate-Group".to_owned(), name)));
    Ok(Cluster { route: route(finder, &server, cluster.proxy_url), server, headers, tls })
}

/// What a client that reads the kubeconfig itself goes on to read, run and reach. Nothing is run to find that.
pub fn needs(finder: &Finder) -> Result<Needs> {
    let (mut cluster, mut user) = configured(finder)?;
    override_with_task(finder, &mut cluster, &mut user);
    let named = setting(finder, "kubeconfig").or_else(|| finder.variable(&["KUBECONFIG"])).unwrap_or_default();
    let files = [cluster.certificate_authority, user.client_certificate, user.client_key, user.token_file];
    let files = files.into_iter().flatten().chain(named.split(':').map(str::to_owned));
    let usual = ["~/.kube/config".to_owned(), format!("{SERVICE_ACCOUNT}/**")];
    let address = |url: String| {
        let (host, port) = Address::from_url(&url).or_else(|| Address::from_url(&format!("https://{url}")))?;
        Some(Reach::Fixed(format!("{host}:{port}"))).filter(|_| !host.contains('*'))
    };
    let helper = |exec: &Exec| {
        let words = [&exec.command].into_iter().chain(exec.args.iter().flatten());
        Some(Reach::Fixed(shlex::try_join(words.map(String::as_str)).ok()?.replace('$', "$$")))
    };
    let variables = user.exec.iter().flat_map(|exec| exec.env.iter().flatten()).map(|variable| variable.name.clone());
    Ok(Needs {
        read: files.chain(usual).filter_map(|path| path.try_into().ok()).collect(),
        connect: [cluster.server, cluster.proxy_url].into_iter().flatten().filter_map(address).collect(),
        run: user.exec.iter().filter_map(helper).collect(),
        set_env: variables.chain(["KUBERNETES_EXEC_INFO".to_owned()]).collect(),
        ..Needs::default()
    })
}

/// `proxy` and `no_proxy` each take the place of their variable.
fn route(finder: &Finder, server: &str, proxy: Option<String>) -> Route {
    let covers = |list: Option<String>| list.map(|list| is_exempt(server, &list));
    let (by_task, by_variable) =
        (covers(setting(finder, "no_proxy")), covers(finder.variable(&["no_proxy", "NO_PROXY"])));
    let names =
        if server.starts_with("https:") { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    match proxy.filter(|proxy| !proxy.is_empty()) {
        _ if by_task.or(by_variable) == Some(true) => Route::Direct,
        Some(proxy) => Route::Proxy(proxy),
        None if by_variable == Some(true) => finder.variable(&names).map_or(Route::Direct, Route::Proxy),
        None => Route::Environment,
    }
}

/// An argument, or else its `K8S_AUTH_*` variable, which for some has an older name too.
fn setting(finder: &Finder, name: &str) -> Option<String> {
    let older = match name {
        "ca_cert" => "ssl_ca_cert",
        "client_cert" => "cert_file",
        "client_key" => "key_file",
        "validate_certs" => "verify_ssl",
        name => name,
    };
    let [name_variable, older_variable] = [name, older].map(|name| format!("K8S_AUTH_{}", name.to_uppercase()));
    finder.argument(name).or_else(|| finder.variable(&[&name_variable, &older_variable]))
}

fn configured(finder: &Finder) -> Result<(kubeconfig::Cluster, User)> {
    let (named, context) = (setting(finder, "kubeconfig"), setting(finder, "context"));
    let has = |name| setting(finder, name).is_some();
    let complete = has("host") && (has("api_key") || has("username") || has("client_cert"));
    // As in Ansible, a pod's own account goes before `KUBECONFIG` and `~/.kube/config`.
    if named.is_none()
        && context.is_none()
        && !complete
        && let Some(own) = in_cluster(finder)?
    {
        return Ok(own);
    }
    let mut kubeconfig = Kubeconfig::default();
    if let Some(inline @ Value::Object(_)) = finder.arguments.get("kubeconfig") {
        kubeconfig.add("`kubeconfig`", inline.to_string().as_bytes())?;
    } else if named.is_some() || context.is_some() || !complete {
        let explicit = named.or_else(|| finder.variable(&["KUBECONFIG"]));
        for path in explicit.as_deref().unwrap_or("~/.kube/config").split(':').filter(|path| !path.is_empty()) {
            if let Some((path, text)) = finder.read_optional(path)? {
                kubeconfig.add(&path, &text)?;
            }
        }
        // Falling back to another cluster would change the wrong one.
        if kubeconfig.is_empty() && (explicit.is_some() || context.is_some()) {
            return Err(invalid(format!(
                "There is no kubeconfig at {}",
                explicit.as_deref().unwrap_or("~/.kube/config")
            )));
        }
    }
    match (kubeconfig.is_empty(), has("host")) {
        (false, _) => kubeconfig.select(context),
        (true, true) => Ok(Default::default()),
        (true, false) => Err(invalid(
            "There is no ~/.kube/config, and no pod's service account: set `kubeconfig`, or `host` and `api_key`",
        )),
    }
}

fn in_cluster(finder: &Finder) -> Result<Option<(kubeconfig::Cluster, User)>> {
    let (Some(host), Some(port)) =
        (finder.variable(&["KUBERNETES_SERVICE_HOST"]), finder.variable(&["KUBERNETES_SERVICE_PORT"]))
    else {
        return Ok(None);
    };
    // A pod has the variables even if no account is mounted in it.
    let token =
        finder.read_optional(&format!("{SERVICE_ACCOUNT}/token"))?.map(|(_, token)| playbox_spelling::into_text(token));
    let Some(token) = token.filter(|token| !token.trim().is_empty()) else { return Ok(None) };
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let cluster = kubeconfig::Cluster {
        server: Some(format!("https://{host}:{port}")),
        certificate_authority: Some(format!("{SERVICE_ACCOUNT}/ca.crt")),
        ..Default::default()
    };
    Ok(Some((cluster, User { token: Some(token), ..Default::default() })))
}

fn override_with_task(finder: &Finder, cluster: &mut kubeconfig::Cluster, user: &mut User) {
    let setting = |name| setting(finder, name);
    if ["api_key", "username", "client_cert"].into_iter().any(|name| setting(name).is_some()) {
        // The server would prefer the kubeconfig's certificate to the task's token, and act as another user.
        *user = User {
            token: setting("api_key"),
            username: setting("username"),
            client_certificate: setting("client_cert"),
            ..Default::default()
        };
    }
    user.password = setting("password").or(user.password.take());
    if let Some(path) = setting("client_key") {
        (user.client_key, user.client_key_data) = (Some(path), None);
    }
    cluster.server = setting("host").or(cluster.server.take());
    cluster.proxy_url = setting("proxy").or(cluster.proxy_url.take());
    if let Some(path) = setting("ca_cert") {
        (cluster.certificate_authority, cluster.certificate_authority_data) = (Some(path), None);
    }
    if let Some(verify) = setting("validate_certs") {
        cluster.insecure_skip_tls_verify = !is_on(&verify);
    }
    user.impersonate = setting("impersonate_user").or(user.impersonate.take());
    let groups = match finder.arguments.get("impersonate_groups") {
        Some(groups) => serde_json::from_value(groups.clone()).ok(),
        None => setting("impersonate_groups").map(|groups| groups.split(',').map(str::to_owned).collect()),
    };
    user.as_groups = groups.or(user.as_groups.take());
}

fn pem(finder: &Finder, data: &Option<String>, path: &Option<String>) -> Result<Option<Vec<u8>>> {
    match (data.as_deref().filter(|data| !data.is_empty()), path.as_deref().filter(|path| !path.is_empty())) {
        (Some(data), _) => match BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()) {
            Ok(pem) => Ok(Some(pem)),
            Err(_) => Err(invalid("A certificate or key in the kubeconfig is not valid base64")),
        },
        (None, path) => path.map(|path| finder.read(path)).transpose(),
    }
}

/// The `Authorization` header. A helper program may give a client certificate instead.
fn authorization(finder: &Finder, user: &User, server: &str, tls: &mut Tls, renew: bool) -> Result<Option<String>> {
    let token = if let Some(token) = user.token.as_deref().filter(|token| !token.is_empty()) {
        Some(token.trim().to_owned())
    } else if let Some(path) = &user.token_file {
        Some(finder.read_token(path)?)
    } else if let Some(exec) = &user.exec {
        run_plugin(finder, exec, server, tls, renew)?
    } else if let Some(provider) = &user.auth_provider {
        let name = provider["name"].as_str().unwrap_or_default();
        return Err(invalid(format!(
            "playbox does not support the kubeconfig's auth-provider `{name}`: use its exec plugin"
        )));
    } else {
        let basic =
            user.username.as_ref().map(|name| format!("{name}:{}", user.password.as_deref().unwrap_or_default()));
        return Ok(basic.map(|basic| format!("Basic {}", BASE64_STANDARD.encode(basic))));
    };
    Ok(token.map(|token| format!("Bearer {token}")))
}

fn run_plugin(finder: &Finder, exec: &Exec, server: &str, tls: &mut Tls, renew: bool) -> Result<Option<String>> {
    let mut request = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": {"interactive": false}});
    if exec.provide_cluster_info {
        let authorities = tls.authorities.as_ref().map(|pem| BASE64_STANDARD.encode(pem));
        request["spec"]["cluster"] = json!({"server": server, "certificate-authority-data": authorities});
    }
    let arguments = [&exec.command].into_iter().chain(exec.args.iter().flatten()).cloned().collect();
    let mut environment: Vec<_> =
        exec.env.iter().flatten().map(|variable| (variable.name.clone(), variable.value.clone())).collect();
    environment.push(("KUBERNETES_EXEC_INFO".to_owned(), request.to_string()));
    let printed = finder.run_helper(arguments, environment, "/status/expirationTimestamp", renew)?;
    let field = |name: &str| printed["status"][name].as_str().map(str::to_owned);
    match (field("clientCertificateData"), field("clientKeyData"), field("token")) {
        (Some(certificate), Some(key), _) => {
            (tls.client_certificate, tls.client_key) = (Some(certificate.into()), Some(key.into()))
        }
        (_, _, Some(_)) => {}
        _ => {
            return Err(invalid(format!(
                "The credential helper {} gave neither a token nor a certificate",
                exec.command
            )));
        }
    }
    Ok(field("token"))
}

fn is_exempt(server: &str, no_proxy: &str) -> bool {
    crate::grant::Address::from_url(server)
        .is_some_and(|(host, port)| playbox_agent::is_exempt_from_proxy(&host, port, no_proxy))
}
