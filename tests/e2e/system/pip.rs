//! `pip`, with the real pip and wheels that the test builds.

use super::Scenario;

const WHEELS: &str = r#"mkdir /srv/wheels; cd /srv/wheels
for version in 1.0 2.0; do
  info=shop_tool-$version.dist-info; mkdir $info
  printf 'Metadata-Version: 2.1\nName: shop-tool\nVersion: %s\n' $version >$info/METADATA
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$info/WHEEL
  printf '%s/METADATA,,\n%s/WHEEL,,\n' $info $info >$info/RECORD
  /usr/bin/python3 -m zipfile -c shop_tool-$version-py3-none-any.whl $info; rm -r $info
done
rm -rf ~/.config/pip ~/.pip; printf '[global]\nno-index = true\nfind-links = /srv/wheels\n' >/etc/pip.conf"#;

#[test]
fn packages_come_and_go_in_a_virtual_environment() {
    let pip =
        |more: &str| format!("pip: {{virtualenv: /srv/venv, virtualenv_command: /usr/bin/python3 -m venv, {more}}}");
    Scenario::new()
        .shell(WHEELS)
        .converges(&pip("name: Shop_Tool, version: '1.0'"))
        .changes_nothing(&(pip("name: 'shop-tool>=1,<3'") + ", check_mode: true"))
        .holds("last.stdout is defined")
        .converges(&pip("name: shop-tool, state: latest"))
        .shell("echo shop-tool==1.0 >/srv/requirements.txt")
        .changes(&pip("requirements: requirements.txt, chdir: /srv"))
        .changes_nothing(&pip("requirements: requirements.txt, chdir: /srv"))
        .shell("cp /srv/requirements.txt /tmp")
        .changes_nothing(&pip("requirements: requirements.txt"))
        .holds("last.cmd[0] == '/srv/venv/bin/pip3'")
        .converges(&pip("name: shop-tool, state: absent"))
        .fails(&pip("name: [a, b], version: '1'"), "ambiguous")
        .fails(&pip("name: --pre"), "cannot begin with")
        .task("pip: {name: shop-tool, virtualenv: venv, chdir: /srv}, check_mode: true")
        .holds("last.virtualenv == '/srv/venv'")
        .run();
}

#[test]
fn the_systems_python_is_only_changed_on_request() {
    Scenario::new()
        .shell(WHEELS)
        .fails("pip: {name: shop-tool}", "externally-managed")
        .changes("pip: {name: shop-tool, break_system_packages: true}")
        .holds("last.cmd[:3] == [ansible_python_interpreter, '-m', 'pip']")
        .shell("test -d /usr/local/lib/python3*/dist-packages/shop_tool-2.0.dist-info")
        .run();
}

#[test]
fn pips_options_reach_its_programs() {
    Scenario::new()
        .shell(
            r#"printf '#!/bin/sh\necho "${0##*/} $(umask) $*" >>/tmp/calls\n' | tee /srv/pip /srv/python /srv/maker; chmod +x /srv/*
            mkdir -p /srv/made/bin; echo 'cp /srv/pip /srv/made/bin' >>/srv/maker"#,
        )
        .task("pip: {name: ./shop, executable: /srv/pip, editable: true, extra_args: '--pre -v', umask: '0027'}")
        .task("pip: {name: shop, interpreter: /srv/python}")
        .task("pip: {name: shop, virtualenv: /srv/made, virtualenv_command: /srv/maker, virtualenv_python: py, virtualenv_site_packages: true}")
        .shell(
            "grep -x 'pip 0027 install --pre -v -e ./shop' /tmp/calls; grep '^python .* -m pip install shop' /tmp/calls
            grep '^maker .* --python=py --system-site-packages /srv/made' /tmp/calls",
        )
        .run();
}
