//! The table of waiters. To add one, add a row; to wait on a new kind of resource, add a probe too.

use crate::api::Protocol::{self, Ec2, Json, Query, Rest};

pub struct Service {
    /// The name in its endpoint.
    pub endpoint: &'static str,
    pub protocol: Protocol,
    pub waiters: &'static [Waiter],
}

/// How to see some resources' states.
pub struct Probe {
    /// The API's action, or for REST, the method and path.
    pub action: &'static str,
    /// Where the resources are in the response. Lists on the way are opened up.
    pub resources: &'static str,
    /// Where a resource's name is, and where its state is.
    pub name: &'static str,
    pub state: &'static str,
    /// The parameter that lists the resources meant. One that the response lacks is not visible yet.
    pub listed_in: &'static str,
}

pub struct Waiter {
    pub name: &'static str,
    pub probe: &'static Probe,
    /// The states that end the wait, apart by spaces. `*` is any that exists, and `gone` is none.
    pub wanted: &'static str,
    /// The states from which those cannot follow. One may begin or end with `*`.
    pub terminal: &'static str,
}

/// The state of an ECS service that has one deployment, and all its tasks running.
pub const STABLE: &str = "stable";

pub const GONE: &str = "gone";

const fn probe(
    action: &'static str,
    resources: &'static str,
    name: &'static str,
    state: &'static str,
    listed_in: &'static str,
) -> Probe {
    Probe { action, resources, name, state, listed_in }
}

const fn row(name: &'static str, probe: &'static Probe, wanted: &'static str, terminal: &'static str) -> Waiter {
    Waiter { name, probe, wanted, terminal }
}

pub fn service(name: &str) -> Service {
    let (endpoint, protocol, waiters) = match name {
        "ec2" => ("ec2", Ec2("2016-11-15"), EC2),
        "rds" => ("rds", Query("2014-10-31"), RDS),
        "elbv2" => ("elasticloadbalancing", Query("2015-12-01"), ELBV2),
        "cloudformation" => ("cloudformation", Query("2010-05-15"), CLOUDFORMATION),
        "ecs" => ("ecs", Json("AmazonEC2ContainerServiceV20141113"), ECS),
        "eks" => ("eks", Rest, EKS),
        "lambda" => ("lambda", Rest, LAMBDA),
        _ => ("s3", Rest, S3),
    };
    Service { endpoint, protocol, waiters }
}

#[rustfmt::skip]
mod table {
    use super::{Probe, Waiter, probe, row};

    const INSTANCE: &Probe = &probe("DescribeInstances", "Reservations.Instances", "InstanceId", "State.Name", "InstanceIds");
    const INSTANCE_STATUS: &Probe = &probe("DescribeInstanceStatus", "InstanceStatuses", "InstanceId", "InstanceStatus.Status", "InstanceIds");
    const SYSTEM_STATUS: &Probe = &probe("DescribeInstanceStatus", "InstanceStatuses", "InstanceId", "SystemStatus.Status", "InstanceIds");
    const IMAGE: &Probe = &probe("DescribeImages", "Images", "ImageId", "State", "ImageIds");
    const VOLUME: &Probe = &probe("DescribeVolumes", "Volumes", "VolumeId", "State", "VolumeIds");
    const SNAPSHOT: &Probe = &probe("DescribeSnapshots", "Snapshots", "SnapshotId", "State", "SnapshotIds");
    pub const EC2: &[Waiter] = &[
        row("instance-exists", INSTANCE, "*", ""),
        row("instance-running", INSTANCE, "running", "shutting-down terminated stopping"),
        row("instance-stopped", INSTANCE, "stopped", "pending shutting-down terminated"),
        row("instance-terminated", INSTANCE, "terminated gone", "pending stopping"),
        row("instance-status-ok", INSTANCE_STATUS, "ok", "shutting-down terminated"),
        row("system-status-ok", SYSTEM_STATUS, "ok", "shutting-down terminated"),
        row("image-exists", IMAGE, "*", ""),
        row("image-available", IMAGE, "available", "failed error invalid deregistered"),
        row("volume-available", VOLUME, "available", "deleting deleted error"),
        row("volume-in-use", VOLUME, "in-use", "deleting deleted error"),
        row("volume-deleted", VOLUME, "deleted gone", ""),
        row("snapshot-completed", SNAPSHOT, "completed", "error"),
    ];

    const DATABASE: &Probe = &probe("DescribeDBInstances", "DBInstances", "DBInstanceIdentifier", "DBInstanceStatus", "");
    const DATABASE_CLUSTER: &Probe = &probe("DescribeDBClusters", "DBClusters", "DBClusterIdentifier", "Status", "");
    const DATABASE_SNAPSHOT: &Probe = &probe("DescribeDBSnapshots", "DBSnapshots", "DBSnapshotIdentifier", "Status", "");
    const BROKEN: &str = "deleted deleting failed incompatible-*";
    const IN_USE: &str = "creating modifying rebooting resetting-master-credentials";
    pub const RDS: &[Waiter] = &[
        row("db-instance-available", DATABASE, "available", BROKEN),
        row("db-instance-deleted", DATABASE, "deleted gone", IN_USE),
        row("db-cluster-available", DATABASE_CLUSTER, "available", BROKEN),
        row("db-cluster-deleted", DATABASE_CLUSTER, "deleted gone", IN_USE),
        row("db-snapshot-available", DATABASE_SNAPSHOT, "available", BROKEN),
        row("db-snapshot-completed", DATABASE_SNAPSHOT, "available", BROKEN),
        row("db-snapshot-deleted", DATABASE_SNAPSHOT, "deleted gone", IN_USE),
    ];

    const TARGET: &Probe = &probe("DescribeTargetHealth", "TargetHealthDescriptions", "Target.Id", "TargetHealth.State", "Targets");
    const BALANCER: &Probe = &probe("DescribeLoadBalancers", "LoadBalancers", "LoadBalancerName", "State.Code", "");
    pub const ELBV2: &[Waiter] = &[
        row("target-in-service", TARGET, "healthy", ""),
        row("target-deregistered", TARGET, "unused gone", ""),
        row("load-balancer-exists", BALANCER, "*", ""),
        row("load-balancer-available", BALANCER, "active", "failed"),
        row("load-balancers-deleted", BALANCER, "gone", ""),
    ];

    const STACK: &Probe = &probe("DescribeStacks", "Stacks", "StackName", "StackStatus", "");
    pub const CLOUDFORMATION: &[Waiter] = &[
        row("stack-exists", STACK, "*", ""),
        row("stack-create-complete", STACK, "CREATE_COMPLETE UPDATE_*", "CREATE_FAILED DELETE_* ROLLBACK_*"),
        row("stack-update-complete", STACK, "UPDATE_COMPLETE", "*_FAILED UPDATE_ROLLBACK_* DELETE_* ROLLBACK_*"),
        row("stack-delete-complete", STACK, "DELETE_COMPLETE gone", "DELETE_FAILED"),
        row("stack-rollback-complete", STACK, "UPDATE_ROLLBACK_COMPLETE", "UPDATE_ROLLBACK_FAILED DELETE_*"),
    ];

    const SERVICE: &Probe = &probe("DescribeServices", "services", "serviceName", "status", "services");
    const TASK: &Probe = &probe("DescribeTasks", "tasks", "taskArn", "lastStatus", "tasks");
    pub const ECS: &[Waiter] = &[
        row("services-stable", SERVICE, "stable", "DRAINING INACTIVE"),
        row("services-inactive", SERVICE, "INACTIVE", ""),
        row("tasks-running", TASK, "RUNNING", "STOPPED"),
        row("tasks-stopped", TASK, "STOPPED", ""),
    ];

    const CLUSTER: &Probe = &probe("GET /clusters/{name}", "cluster", "name", "status", "");
    const NODE_GROUP: &Probe = &probe("GET /clusters/{clusterName}/node-groups/{nodegroupName}", "nodegroup", "nodegroupName", "status", "");
    const ADDON: &Probe = &probe("GET /clusters/{clusterName}/addons/{addonName}", "addon", "addonName", "status", "");
    pub const EKS: &[Waiter] = &[
        row("cluster-active", CLUSTER, "ACTIVE", "DELETING FAILED"),
        row("cluster-deleted", CLUSTER, "gone", "ACTIVE CREATING PENDING"),
        row("nodegroup-active", NODE_GROUP, "ACTIVE", "CREATE_FAILED DELETING"),
        row("nodegroup-deleted", NODE_GROUP, "gone", "DELETE_FAILED"),
        row("addon-active", ADDON, "ACTIVE", "CREATE_FAILED DEGRADED DELETING"),
        row("addon-deleted", ADDON, "gone", "DELETE_FAILED"),
    ];

    const FUNCTION: &Probe = &probe("GET /2015-03-31/functions/{FunctionName}/configuration", "", "FunctionName", "State", "");
    const FUNCTION_UPDATE: &Probe = &Probe { state: "LastUpdateStatus", ..*FUNCTION };
    pub const LAMBDA: &[Waiter] = &[
        row("function-exists", FUNCTION, "*", ""),
        row("function-active", FUNCTION, "Active", "Failed"),
        row("function-active-v2", FUNCTION, "Active", "Failed"),
        row("function-updated", FUNCTION_UPDATE, "Successful", "Failed"),
        row("function-updated-v2", FUNCTION_UPDATE, "Successful", "Failed"),
    ];

    const BUCKET: &Probe = &probe("HEAD /{Bucket}", "", "", "", "");
    const OBJECT: &Probe = &probe("HEAD /{Bucket}/{Key+}", "", "", "", "");
    pub const S3: &[Waiter] = &[
        row("bucket-exists", BUCKET, "*", ""),
        row("bucket-not-exists", BUCKET, "gone", ""),
        row("object-exists", OBJECT, "*", ""),
        row("object-not-exists", OBJECT, "gone", ""),
    ];
}

use table::{CLOUDFORMATION, EC2, ECS, EKS, ELBV2, LAMBDA, RDS, S3};
