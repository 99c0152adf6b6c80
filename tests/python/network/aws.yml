- hosts: fleet
  gather_facts: false
  vars: {ansible_python_interpreter: "{{ ansible_playbook_python }}"}
  environment: {AWS_EC2_METADATA_DISABLED: "true"}
  module_defaults:
    group/aws:
      endpoint_url: "{{ lookup('env', 'AWS_ENDPOINT_URL') or undef() }}"
      access_key: "{{ lookup('env', 'AWS_ACCESS_KEY_ID') }}"
      secret_key: "{{ lookup('env', 'AWS_SECRET_ACCESS_KEY') }}"
      region: us-east-1
      aws_ca_bundle: /srv/moto.crt
  tasks:
    - import_tasks: prepare.yml
    - copy: {src: "{{ lookup('env', 'AWS_CA_BUNDLE') }}", dest: /srv/moto.crt}
    - amazon.aws.ec2_vpc_net_info: {aws_ca_bundle: /etc/ssl/certs/ca-certificates.crt, aws_config: {retries: {max_attempts: 0}}}
      ignore_errors: true
      register: untrusted
    - {amazon.aws.ec2_vpc_net: {name: shop, cidr_block: 10.9.0.0/16}, loop: [1, 2], register: network}
    - {amazon.aws.ec2_vpc_subnet: {vpc_id: "{{ network.results[0].vpc.id }}", cidr: 10.9.1.0/24, wait: false}, register: subnet}
    - amazon.aws.ec2_instance:
        name: till
        image_id: ami-12345678
        instance_type: t3.micro
        vpc_subnet_id: "{{ subnet.subnet.id }}"
        state: running
      loop: [1, 2]
      register: instance
    - {amazon.aws.s3_bucket: {name: receipts}, register: bucket}
    - name: Make a file that travels in several parts
      shell: seq 1400000 >/srv/sent
    - amazon.aws.s3_object: {bucket: receipts, object: first, src: /srv/sent, mode: put, overwrite: different, encrypt: false}
      loop: [1, 2]
      register: put
    - {amazon.aws.s3_object: {bucket: receipts, object: first, dest: /srv/got, mode: get}, register: got}
    - command: cmp /srv/sent /srv/got

    - set_fact:
        seen_untrusted: "{{ untrusted.msg }}"
        seen_changes: "{{ (network.results + [subnet] + instance.results + [bucket] + put.results + [got]) | map(attribute='changed') }}"
        seen_network: "{{ [network.results[1].vpc.cidr_block, network.results[1].vpc.tags, network.results[1].vpc | sort] }}"
        seen_instance: "{{ [machine.state.name, machine.tags, machine.subnet_id == subnet.subnet.id, machine | sort] }}"
        seen_messages: "{{ (put.results + [got]) | map(attribute='msg', default='') }}"
      vars: {machine: "{{ instance.results[1].instances[0] }}"}
    - import_tasks: ../save.yml
