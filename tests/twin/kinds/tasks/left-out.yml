# The built-ins that get no generated tasks, and why.
apk: Needs Alpine.
aws_wait: Ansible has no such module.
dnf: Ansible's module needs dnf's own database, which a Debian host lacks.
firewalld: The hosts share this machine's network, and may not change it.
hostname: There is one name for all tasks, so a difference would spread.
iptables: The hosts share this machine's network, and may not change it.
k8s: Needs a cluster.
k8s_drain: Needs a cluster.
k8s_info: Needs a cluster.
k8s_scale: Needs a cluster.
locale_gen: Each task takes seconds, and all share one file.
modprobe: The hosts share this machine's kernel.
mount_facts: Reports on the whole host, in figures that change from moment to moment.
package_facts: Reports on the whole host, so a difference would spread.
pip: Each task takes seconds.
python_bridge: Ansible has no such module.
raw: Takes only free text, and differs by its terminal on every line.
reboot: Would end the run.
rpm_key: There is one database for all tasks, so a difference would spread.
seboolean: Needs SELinux.
sefcontext: Needs SELinux.
selinux: Needs SELinux.
seport: Needs SELinux.
service_facts: Reports on the whole host, so a difference would spread.
synchronize: Ansible's logs in again by itself, so the two cannot be given the same task in each way of connecting.
sysvinit: The hosts run systemd, which takes over its scripts.
terraform: Needs Terraform and a provider.
timezone: There is one zone for all tasks, so a difference would spread.
ufw: The hosts share this machine's network, and may not change it.
