# The grants that ship with playbox. A name gets every grant that lists it, beside what its task's arguments name.
# Names are as they stand after redirects. `$NAME` is an argument, or a variable that the grant lists under `env`.

# Whatever speaks HTTP heeds the user's proxy.
- for:
    - amazon.aws.*
    - community.aws.*
    - inventory/amazon.aws.*
    - lookup/amazon.aws.*
    - community.docker.*
    - kubernetes.core.*
    - lookup/kubernetes.core.k8s
    - kubevirt.core.*
    - operator_sdk.util.k8s_status
    - google.cloud.*
    - hetzner.hcloud.*
    - community.digitalocean.*
    - f5networks.f5_modules.*
    - awx.awx.*
    - ansible.controller.*
    - ansible.platform.*
    - callback/community.general.slack
  grant:
    env: [http_proxy, https_proxy, all_proxy, HTTP_PROXY, HTTPS_PROXY, ALL_PROXY]
    connect: [$http_proxy, $https_proxy, $HTTP_PROXY, $HTTPS_PROXY]

# Clouds

- for: [amazon.aws.*, community.aws.*, inventory/amazon.aws.*, lookup/amazon.aws.*]
  grant:
    read:
      - ~/.aws/**
      - ~/.boto
      - /etc/boto.cfg
      - $AWS_CONFIG_FILE
      - $AWS_SHARED_CREDENTIALS_FILE
      - $AWS_CA_BUNDLE
      - $AWS_WEB_IDENTITY_TOKEN_FILE
      - $AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
      - $aws_ca_bundle
    write: [~/.aws/sso/cache/**]
    env: [AWS_*, EC2_*, BOTO_*, S3_URL, ANSIBLE_DEBUG_BOTOCORE_LOGS]
    connect:
      - "*.amazonaws.com:443"
      - "*.amazonaws.com.cn:443"
      - "*.api.aws:443"
      - $AWS_URL
      - $AWS_ENDPOINT_URL
      - $AWS_ENDPOINT_URL_EC2
      - $AWS_ENDPOINT_URL_S3
      - $AWS_ENDPOINT_URL_STS
      - $S3_URL
      # Where an instance, an ECS task and an EKS pod get their role's keys.
      - 169.254.169.254:80
      - 169.254.170.2:80
      - 169.254.170.23:80

- for: [google.cloud.*]
  grant:
    read: [~/.config/gcloud/**, $GCP_SERVICE_ACCOUNT_FILE, $GOOGLE_APPLICATION_CREDENTIALS]
    env: [GCP_*, GOOGLE_*, GCE_*, CLOUDSDK_*]
    connect: ["*.googleapis.com:443", "accounts.google.com:443", "metadata.google.internal:80"]

- for: [hetzner.hcloud.*]
  grant:
    env: [HCLOUD_*, HETZNER_*]
    connect: ["api.hetzner.cloud:443", "api.hetzner.com:443", $HCLOUD_ENDPOINT, $HETZNER_ENDPOINT]

- for: [community.digitalocean.*]
  grant:
    env: [DO_API_TOKEN, DO_API_KEY, DO_OAUTH_TOKEN, OAUTH_TOKEN]
    connect: ["api.digitalocean.com:443"]

# Kubernetes and containers

- for: [kubernetes.core.*, lookup/kubernetes.core.k8s, kubevirt.core.*, operator_sdk.util.k8s_status]
  grant:
    env: [K8S_AUTH_*, KUBECONFIG, KUBERNETES_*]
    allow: [kubernetes]

- for: [kubernetes.core.helm*]
  grant:
    run: [helm, $binary_path]
    set_env: [HELM_*, KUBECONFIG]
    env: [HELM_*]

- for: [community.docker.*]
  grant:
    read: [~/.docker/**, ~/.dockercfg, $DOCKER_CONFIG/**, $DOCKER_CERT_PATH/**]
    write: [/var/run/docker.sock, $DOCKER_HOST]
    connect: [$DOCKER_HOST]
    env: [DOCKER_*]

- for: [community.docker.docker_login]
  grant:
    write: [~/.docker/config.json]

- for: [containers.podman.podman_container, containers.podman.podman_image]
  grant:
    run: [podman, $executable]

# Databases

- for: [ansible.mysql.*, ansible.mariadb.*, community.mysql.*]
  grant:
    read: [~/.my.cnf]
    write: [/run/mysqld/mysqld.sock, /var/lib/mysql/mysql.sock]
    connect: ["localhost:3306", "localhost:$login_port"]

# They dump and restore through a shell, which the servers' own clients could start anyway.
- for: [ansible.mysql.mysql_db, ansible.mariadb.mariadb_db, community.mysql.mysql_db]
  grant:
    run:
      - sh -c if $target
      - bash -c if $target
      - mysql if $target
      - mariadb if $target
      - gzip if $target
      - bzip2 if $target
      - xz if $target
      - zstd if $target

- for: [community.postgresql.*]
  grant:
    read: [~/.pgpass, ~/.pg_service.conf, ~/.postgresql/**, $PGPASSFILE, $PGSERVICEFILE, $PGSSLROOTCERT, $PGSSLCERT, $PGSSLKEY]
    write:
      - /run/postgresql/.s.PGSQL.5432
      - /run/postgresql/.s.PGSQL.$login_port
      - /run/postgresql/.s.PGSQL.$port
      - /run/postgresql/.s.PGSQL.$PGPORT
      - /tmp/.s.PGSQL.5432
    connect: ["localhost:5432", "localhost:$login_port", "localhost:$port", $PGHOST]
    env: [PG*]

- for: [community.postgresql.postgresql_db]
  grant:
    run:
      - sh -c if $target
      - pg_dump if $target
      - pg_restore if $target
      - psql if $target
      - zcat if $target
      - bzcat if $target
      - xzcat if $target
    set_env: [PGPASSWORD]

# Packages

- for: [community.general.pacman]
  grant:
    run: [pacman, $executable]

- for: [community.general.zypper, community.general.zypper_repository]
  grant:
    run: [zypper, transactional-update]
    read: [/var/lib/misc/transactional-update.state]

- for: [community.general.pkgng]
  grant:
    run: [pkg]
    set_env: [ASSUME_ALWAYS_YES, BATCH, IGNORE_OSVERSION, PACKAGESITE]

- for: [community.general.openbsd_pkg]
  grant:
    run: [pkg_info, pkg_add, pkg_delete]

- for: [community.general.redhat_subscription]
  grant:
    run: [subscription-manager]
    read: [/etc/rhsm/rhsm.conf]
    write: [/etc/rhsm/syspurpose/syspurpose.json, /etc/yum.repos.d/redhat.repo]

- for: [community.general.rhsm_repository]
  grant:
    run: [subscription-manager repos]

- for: [community.general.composer]
  grant:
    run: [php, $executable, $php_path]

# The machine

- for: [community.general.git_config, community.general.git_config_info]
  grant:
    run: [git config]

- for: [community.general.make]
  grant:
    run: [make, gmake, $make]

- for: [community.general.haproxy]
  grant:
    write: [/run/haproxy.sock]

- for: [community.general.filesystem]
  grant:
    run:
      - blkid
      - blockdev --getsize64
      - findmnt
      - wipefs
      - mkswap
      - swaplabel
      - mkfs.ext2
      - mkfs.ext3
      - mkfs.ext4
      - tune2fs
      - resize2fs
      - mkfs.xfs
      - xfs_info
      - xfs_growfs
      - xfs_admin
      - mkfs.btrfs
      - btrfs filesystem
      - mkfs.bcachefs
      - bcachefs
      - mkfs.f2fs
      - dump.f2fs
      - resize.f2fs
      - mkfs.vfat
      - fatresize
      - mkfs.ocfs2
      - mkfs.reiserfs
      - pvcreate
      - pvs
      - pvresize
      - pvchange

- for: [ansible.posix.patch]
  grant:
    run: [patch]

# Appliances and services

- for: [f5networks.f5_modules.*]
  grant:
    env: [F5_*]
    connect: [$F5_SERVER]

- for: [awx.awx.*, ansible.controller.*, ansible.platform.*]
  grant:
    read: [~/.tower_cli.cfg, /etc/tower/tower_cli.cfg]
    env: [CONTROLLER_*, TOWER_*, AAP_*, GATEWAY_*]
    connect: [$CONTROLLER_HOST, $TOWER_HOST, $AAP_HOSTNAME, $GATEWAY_HOSTNAME]

# Plugins whose work is on the task's variables

- for:
    - action/ansible.utils.update_fact
    - action/openstack.config_template.config_template
    - lookup/community.general.dependent
    - lookup/community.general.merge_variables
  grant:
    variables: ["*"]

- for: [action/openstack.config_template.config_template]
  grant:
    modules: [copy, slurp, stat]

# Callbacks. Each may also reach the addresses in its own section of `ansible.cfg`.

- for: [callback/community.general.slack]
  grant:
    env: [SLACK_*]
    connect: [$SLACK_WEBHOOK_URL]

- for: [callback/community.general.mail]
  grant:
    env: [SMTPHOST]
    connect: [$SMTPHOST, "localhost:25"]
