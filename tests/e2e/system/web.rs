//! `uri` and `get_url`, against servers on loopback.

use playbox_tests::{Request, Response, Server};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Scenario;

/// `ann:s3cret`, as Basic authentication sends it.
const LOGIN: &str = "Basic YW5uOnMzY3JldA==";

fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn echo(request: &Request) -> Response {
    let headers: serde_json::Map<_, _> =
        request.headers.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    Response::json(
        200,
        json!({"method": request.method, "headers": headers, "body": String::from_utf8_lossy(&request.body)}),
    )
}

fn knows_the_digest(request: &Request) -> Option<bool> {
    let field = |name: &str| request.header("authorization")?.split(&format!(" {name}=\"")).nth(1)?.split('"').next();
    let (secret, action) = (sha256("ann:shop:s3cret"), sha256("GET:/digest"));
    Some(field("response")? == sha256(&format!("{secret}:n1:00000001:{}:auth:{action}", field("cnonce")?)))
}

/// A site, whose `/away` leads to another origin.
fn site() -> Server {
    let other = Server::start(echo).url();
    let redirect = |status, location: &str| Response::new(status, "").header("Location", location);
    Server::start(move |request| match request.target.as_str() {
        "/away" => redirect(302, &format!("{other}/echo")),
        "/moved" => redirect(302, "echo").header("Set-Cookie", "session=7; Path=/"),
        "/renamed" => redirect(301, "/echo"),
        "/login" => redirect(302, "/echo")
            .header("Set-Cookie", "session=7; Expires=Wed, 21 Oct 2099 07:28:00 GMT")
            .header("Set-Cookie", "old=; Expires=Thu, 01-Jan-70 00:00:01 GMT")
            .header("Set-Cookie", "older=; Max-Age=0")
            .header("Set-Cookie", "admin=1; Path=/admin"),
        "/busy" => Response::new(503, "later").header("Content-Type", "text/plain"),
        "/odd" => Response::new(404, "gone").header("Content-Type", "application/octet-stream"),
        "/encoded" => Response::new(200, "tool").header("Content-Disposition", "attachment; filename*=UTF-8''a%20b"),
        "/kept" => redirect(307, "/echo"),
        "/loop" => redirect(302, "/loop"),
        "/private" if request.header("authorization") != Some(LOGIN) => {
            Response::new(401, "").header("WWW-Authenticate", "Basic realm=\"shop\"")
        }
        "/digest" if knows_the_digest(request) != Some(true) => {
            let challenge = r#"Digest realm="shop", nonce="n1", qop="auth,auth-int", algorithm=SHA-256"#;
            Response::new(401, "").header("WWW-Authenticate", challenge)
        }
        "/dated" if request.header("if-modified-since").is_some() => Response::new(304, ""),
        "/tool" | "/dated" => Response::new(200, "tool"),
        "/named" => Response::new(200, "tool").header("Content-Disposition", "attachment; filename=\"../../up;1\""),
        "/sums" => Response::new(200, format!("{}  other\r\n{} *tool\r\n", sha256("other"), sha256("tool"))),
        "/cut" => Response::new(200, "to").cut_short(),
        "/latin" => Response::new(200, b"caf\xe9".as_slice()).header("Content-Type", "text/plain; charset=ISO-8859-1"),
        "/missing" => Response::json(404, json!({"error": "gone"})),
        _ => echo(request),
    })
}

fn visiting(server: &Server) -> Scenario {
    let mut scenario = Scenario::new();
    scenario.push(&format!("set_fact: {{site: '{}', port: {}}}", server.url(), server.port));
    scenario
}

#[test]
fn requests_are_encoded_and_responses_decoded() {
    let mut scenario = visiting(&site());
    scenario.project.write("files/upload", "from the controller");
    scenario
        .changes_nothing("uri: {url: '{{ site }}/echo', method: post, body_format: json, body: {a: [1, é]}, headers: {X-Count: 3}}")
        .holds("last.json.body | from_json == {'a': [1, 'é']} and last.json.headers['x-count'] == '3'")
        .holds("last.json.headers['content-type'] == last.content_type and 'content' not in last and not last.redirected")
        .task("uri: {url: '{{ site }}/echo', method: PUT, body_format: form-urlencoded, body: {a: [1, 2], b: 'x &y'}}")
        .holds("last.json.body == 'a=1&a=2&b=x+%26y'")
        .task("uri: {url: '{{ site }}/echo', method: POST, body: {}}")
        .holds("last.json.body == ''")
        .task("uri: {url: '{{ site }}/echo', method: POST, body_format: form-multipart, body: {a: one, b: {content: two, filename: b.txt}}}")
        .holds(r#"'filename="b.txt"' in last.json.body and last.json.headers['content-type'].split('=', 1)[1].strip('"') in last.json.body"#)
        .task("uri: {url: '{{ site }}/echo', method: POST, body_format: form-multipart, body: '{{ form }}', headers: {Content-Type: multipart/form-data}}, vars: {form: {a: one, b: {filename: upload, multipart_encoding: 7or8bit}}}")
        .holds("'from the controller' in last.json.body and 'boundary=' in last.json.headers['content-type']")
        .task("uri: {url: '{{ site }}/echo', method: POST, body_format: json}")
        .holds("last.json.body == 'null'")
        .task("uri: {url: '{{ site }}/echo', body_format: json}")
        .holds("last.json.body == ''")
        .task("uri: {url: '{{ site }}/echo', method: PUT, src: upload}")
        .holds("last.json.body == 'from the controller'")
        .task("uri: {url: '{{ site }}/latin', return_content: true}")
        .holds("last.content == 'café' and last.msg == 'OK (4 bytes)'")
        .fails("uri: {url: '{{ site }}/missing'}", "Status code was 404 and not [200]: HTTP Error 404")
        .holds("last.json.error == 'gone'")
        .task("uri: {url: '{{ site }}/missing', status_code: '200,404'}")
        .fails("uri: {url: 'http://127.77.0.9:{{ ansible_port }}/'}", "Status code was -1")
        .changes("uri: {url: '{{ site }}/tool', dest: /srv, mode: '0600'}")
        .shell("test $(cat /srv/tool) = tool; test $(stat -c %a /srv/tool) = 600")
        .shell("touch -d 2020-01-01 /srv/tool")
        .changes("uri: {url: '{{ site }}/tool', dest: /srv, mode: '0640'}")
        .shell("test $(date -r /srv/tool +%Y) = 2020; test $(stat -c %a /srv/tool) = 640")
        .changes_nothing("uri: {url: '{{ site }}/missing', creates: /srv/tool}")
        .changes_nothing("uri: {url: '{{ site }}/missing', removes: /srv/nothing}")
        .task("uri: {url: '{{ site }}/missing'}, check_mode: true")
        .holds("last is skipped")
        .run();
}

#[test]
fn logins_stay_with_their_origin() {
    visiting(&site())
        .fails("uri: {url: '{{ site }}/private'}", "401")
        .task("uri: {url: '{{ site }}/private', user: ann, password: s3cret}")
        .task("uri: {url: '{{ site }}/digest', user: ann, password: s3cret}")
        .task("uri: {url: '{{ site }}/echo', user: ann, password: s3cret}")
        .holds("'authorization' not in last.json.headers")
        .task("uri: {url: 'http://ann:s3cret@127.0.0.1:{{ port }}/private'}")
        .holds("last.url == site + '/private'")
        .task("uri: {url: '{{ site }}/away', user: ann, password: s3cret, force_basic_auth: true, headers: {X-Token: t}}")
        .holds("last.redirected and 'authorization' not in last.json.headers and 'x-token' not in last.json.headers")
        .task("uri: {url: '{{ site }}/moved', headers: {X-Token: t, X-Once: o}, unredirected_headers: [x-once]}")
        .holds("last.json.headers['x-token'] == 't' and 'x-once' not in last.json.headers")
        .holds("last.json.headers.cookie == last.cookies_string == 'session=7'")
        .task("uri: {url: '{{ site }}/moved', method: HEAD}")
        .task("set_fact: {bare: '{{ last }}'}")
        .task("uri: {url: '{{ site }}/moved', method: HEAD, headers: {Content-Type: text/plain}}")
        .holds("last.content_length == bare.content_length")
        .task("uri: {url: '{{ site }}/moved', method: POST, status_code: 302}")
        .holds("last.location == site + '/echo'")
        .task("uri: {url: '{{ site }}/kept', method: POST, body: again, follow_redirects: all}")
        .holds("last.json.body == 'again'")
        .fails("uri: {url: '{{ site }}/loop'}", "redirect")
        .shell("umask 77; printf 'machine other login a password b\\nmachine 127.0.0.1\\n login ann password s3cret\\n' >~/.netrc")
        .task("uri: {url: '{{ site }}/private'}")
        .fails("uri: {url: '{{ site }}/private', use_netrc: false}", "401")
        .run();
}

#[test]
fn downloads_are_checked_before_they_are_put_in_place() {
    let digest = sha256("tool");
    visiting(&site())
        .converges("get_url: {url: '{{ site }}/tool', dest: /srv/a, mode: '0750'}")
        .converges("get_url: {url: '{{ site }}/dated', dest: /srv/b}")
        .holds("last.status_code == 304")
        .shell("echo old >/srv/b")
        .converges("get_url: {url: '{{ site }}/dated', dest: /srv/b, force: true}")
        .shell("echo old >/srv/b")
        .changes(&format!(
            "get_url: {{url: '{{{{ site }}}}/dated', dest: /srv/b, checksum: 'sha256:{digest}', backup: true}}"
        ))
        .holds("last.backup_file is match('/srv/b.')")
        .converges(&format!(
            "get_url: {{url: '{{{{ site }}}}/missing', dest: /srv/b, checksum: 'sha256:{digest}', owner: deploy}}"
        ))
        .converges("get_url: {url: '{{ site }}/tool', dest: /srv/c, checksum: 'sha256:{{ site }}/sums'}")
        .converges("get_url: {url: '{{ site }}/named', dest: /srv/}")
        .holds("last.dest == '/srv/up;1'")
        .converges("get_url: {url: 'file:///srv/a', dest: /srv/d}")
        .fails("get_url: {url: '{{ site }}/latin', dest: /srv/a, checksum: 'sha1:00'}", "did not match 00")
        .fails("get_url: {url: '{{ site }}/cut', dest: /srv/a}", "")
        .fails("get_url: {url: '{{ site }}/missing', dest: /srv/a}", "Request failed")
        .fails("get_url: {url: '{{ site }}/tool', dest: /srv/no/a}", "Destination /srv/no does not exist")
        .shell("test $(cat /srv/a /srv/b /srv/c /srv/d) = tooltooltooltool; test $(stat -c %a /srv/a) = 750")
        .run();
}

#[test]
fn certificates_are_verified_and_proxies_used() {
    let proxy = Server::start(echo);
    let mut scenario = visiting(&proxy);
    let url = "https://127.77.0.9:{{ ansible_port }}/";
    let server = format!(
        "cd /srv; key='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $key -subj /CN=authority -keyout ca.key -out ca.pem
        $key -subj /CN=shop -keyout shop.key -out shop.pem -CA ca.pem -CAkey ca.key \
          -addext subjectAltName=IP:127.77.0.9 -addext basicConstraints=CA:FALSE
        cat shop.pem shop.key >both.pem
        setsid openssl s_server -accept 127.77.0.9:{} -www -cert both.pem -Verify 1 -CAfile ca.pem >/dev/null 2>&1 &",
        scenario.fleet.port()
    );
    scenario
        .shell(&server)
        .push("wait_for: {host: 127.77.0.9, port: '{{ ansible_port }}'}")
        .fails(&format!("uri: {{url: '{url}', client_cert: /srv/both.pem}}"), "certificate verify failed")
        .fails(&format!("uri: {{url: '{url}', ca_path: /srv/ca.pem}}"), "")
        .task(&format!("uri: {{url: '{url}', ca_path: /srv/ca.pem, client_cert: /srv/both.pem}}"))
        .changes(&format!(
            "get_url: {{url: '{url}', dest: /srv/page, validate_certs: false, client_cert: /srv/shop.pem, client_key: /srv/shop.key}}"
        ))
        .task("uri: {url: 'http://127.77.0.8:{{ ansible_port }}/x'}, environment: {http_proxy: '{{ site }}', no_proxy: ''}")
        .fails("uri: {url: 'http://127.77.0.8:{{ ansible_port }}/x', use_proxy: false}, environment: {http_proxy: '{{ site }}'}", "-1")
        .run();
    assert_eq!(proxy.requests().len(), 1);
}

#[test]
fn an_archive_is_downloaded_without_a_trusted_certificate_only_on_request() {
    let unused = Server::start(echo);
    let mut scenario = visiting(&unused);
    let server = format!(
        "mkdir -p /srv/out; cd /srv; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=shop -keyout key -out cert
        tar czf it.tgz cert
        setsid openssl s_server -accept 127.77.0.9:{} -WWW -cert cert -key key >/dev/null 2>&1 &",
        scenario.fleet.port()
    );
    let task = "unarchive: {src: 'https://127.77.0.9:{{ ansible_port }}/it.tgz', dest: /srv/out, remote_src: true";
    scenario
        .shell(&server)
        .push("wait_for: {host: 127.77.0.9, port: '{{ ansible_port }}'}")
        .fails(&format!("{task}}}"), "certificate")
        .changes(&format!("{task}, validate_certs: false}}"))
        .shell("cmp /srv/cert /srv/out/cert")
        .run();
}

#[test]
fn methods_cookies_and_forms_reach_the_server_as_from_ansible() {
    visiting(&site())
        .task("uri: {url: '{{ site }}/renamed', method: DELETE, follow_redirects: all}")
        .holds("last.json.method == 'DELETE' and last.json.headers.connection == 'close'")
        .task("uri: {url: '{{ site }}/renamed', method: POST, follow_redirects: all}")
        .holds("last.json.method == 'GET'")
        .task("uri: {url: '{{ site }}/login'}")
        .holds("last.json.headers.cookie == 'session=7' and last.cookies_string == 'session=7; admin=1'")
        .task("uri: {url: '{{ site }}/busy', status_code: [200, 503]}")
        .holds("last.body == 'later'")
        .task("uri: {url: '{{ site }}/odd', status_code: [200, 404]}")
        .holds("last.body == 'gone'")
        .task("uri: {url: '{{ site }}/echo', status_code: [200, 404]}")
        .holds("last.json.method == 'GET' and 'body' not in last")
        .fails("uri: {url: 'http://127.0.0.1:9'}", "Request failed: <urlopen error [Errno 111] Connection refused>")
        .task("uri: {url: '{{ site }}/echo', method: POST, body_format: form-multipart, body: {z: last, a: {content: x, filename: a.jpg}}}")
        .holds("last.json.body.index('image/jpeg') < last.json.body.index('last')")
        .fails("uri: {url: '{{ site }}/echo', method: POST, body_format: form-multipart, src: /etc/passwd, remote_src: true}", "mapping")
        .changes("get_url: {url: '{{ site }}/encoded', dest: /srv}")
        .holds("last.dest == '/srv/a b'")
        .changes_nothing(&format!("get_url: {{url: '{{{{ site }}}}/tool', dest: /srv/a b, checksum: 'sha256:{}'}}", sha256("tool")))
        .holds("last.checksum_src is none")
        .run();
}
