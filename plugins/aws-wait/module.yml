format: 1
modules:
  - name: aws_wait
    aliases: [playbox.builtin.aws_wait]
    groups: [aws, amazon.aws.aws]
    summary: Waits for AWS resources to reach a state, as `aws SERVICE wait` does.
    description: >-
      Needs no AWS CLI and no boto. It stops at once on a state from which the wanted one cannot follow,
      and rides out throttling and, for a while, a resource that is not visible yet. An unknown `waiter` lists those
      that the service has. Credentials are found as the AWS CLI finds them; a `credential_process` is a
      program outside Wasm. It changes nothing, so it waits in check mode too. Ansible has no such module.
    check_mode: true
    parameters:
      service:
        required: true
        choices: [ec2, rds, elbv2, ecs, eks, cloudformation, s3, s3api, lambda]
        description: The service, as the AWS CLI names it.
      waiter:
        required: true
        description: What to wait for, such as `instance-status-ok`.
      params:
        type: dict
        default: {}
        description: The parameters of the API call that the waiter makes, such as `InstanceIds`. Others are refused.
      delay:
        type: float
        default: 5
        description: Seconds between looks.
      timeout:
        type: float
        description: Seconds to wait before failing. By default as long as the AWS CLI gives the waiter, which is from 20 seconds to an hour.
      region:
        aliases: [aws_region]
        unread: The engine finds the credentials.
        description: By default `AWS_REGION`, `AWS_DEFAULT_REGION`, or the profile's.
      profile:
        aliases: [aws_profile]
        unread: The engine finds the credentials.
        description: A profile of `~/.aws/config` and `~/.aws/credentials`.
      access_key:
        aliases: [aws_access_key_id, aws_access_key]
        unread: The engine finds the credentials.
        description: An access key's id.
      secret_key:
        aliases: [aws_secret_access_key, aws_secret_key]
        secret: true
        unread: The engine finds the credentials.
        description: Its secret.
      session_token:
        aliases: [aws_session_token]
        secret: true
        unread: The engine finds the credentials.
        description: The token of temporary keys.
      endpoint_url:
        aliases: [aws_endpoint_url]
        unread: The engine finds the credentials.
        description: Where to send this service's requests. By default `AWS_ENDPOINT_URL_<SERVICE>`, `AWS_ENDPOINT_URL`, the profile's, or the region's.
      aws_ca_bundle:
        type: path
        unread: The engine finds the credentials.
        description: A PEM file of authorities to trust.
      validate_certs:
        type: bool
        default: true
        unread: The engine finds the credentials.
        description: Check the endpoint's certificate.
    exclusive: [[profile, access_key]]
    together: [[access_key, secret_key]]
    returns:
      response: The last response. Those of EC2, RDS, ELBv2 and CloudFormation are XML, whose numbers stay strings.
      polls: How many times it looked.
      timeout: The seconds that it was prepared to wait.
      elapsed: Seconds spent waiting.
    examples: |
      - aws_wait:
          service: ec2
          waiter: instance-status-ok
          params:
            InstanceIds: ["{{ stack.outputs['ec2-id'].value }}"]
    needs:
      allow: [aws]
