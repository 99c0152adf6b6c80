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
    /// The other parameters that it takes. Some services pass over a misspelt one, and describe everything.
    pub parameters: &'static str,
    /// The error that says that such a resource does not exist, which AWS may say of a new one for a while.
    pub missing: &'static str,
}

/// Each list of states is apart by spaces. `*` is any state of a resource that exists, and `!Code` is an error.
pub struct Waiter {
    pub name: &'static str,
    pub probe: &'static Probe,
    /// How long the AWS CLI waits.
    pub seconds: u32,
    /// The states that end the wait.
    pub wanted: &'static str,
    /// The states from which those cannot follow.
    pub terminal: &'static str,
    /// The errors that are worth waiting out, however long they last.
    pub awaited: &'static str,
}

/// The state of an ECS service that has one deployment, and all its tasks running.
pub const STABLE: &str = "stable";

/// The state of a resource that a response leaves out.
pub const UNLISTED: &str = "!unlisted";

const fn row(
    name: &'static str,
    probe: &'static Probe,
    seconds: u32,
    wanted: &'static str,
    terminal: &'static str,
) -> Waiter {
    Waiter { name, probe, seconds, wanted, terminal, awaited: "" }
}

impl Waiter {
    const fn awaiting(self, awaited: &'static str) -> Self {
        Self { awaited, ..self }
    }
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
    use super::{Probe, Waiter, row};

    const INSTANCE: &Probe = &Probe {
        action: "DescribeInstances", resources: "Reservations.Instances", name: "InstanceId", state: "State.Name",
        listed_in: "InstanceIds", parameters: "Filters MaxResults NextToken IncludeManagedResources", missing: "!InvalidInstanceID.NotFound",
    };
    const INSTANCE_STATUS: &Probe = &Probe {
        action: "DescribeInstanceStatus", resources: "InstanceStatuses", name: "InstanceId", state: "InstanceStatus.Status",
        listed_in: "InstanceIds", parameters: "Filters MaxResults NextToken IncludeManagedResources IncludeAllInstances", missing: "!InvalidInstanceID.NotFound",
    };
    const SYSTEM_STATUS: &Probe = &Probe { state: "SystemStatus.Status", ..*INSTANCE_STATUS };
    const IMAGE: &Probe = &Probe {
        action: "DescribeImages", resources: "Images", name: "ImageId", state: "State",
        listed_in: "ImageIds", parameters: "Filters MaxResults NextToken ExecutableUsers Owners IncludeDeprecated IncludeDisabled", missing: "!InvalidAMIID.NotFound",
    };
    const VOLUME: &Probe = &Probe {
        action: "DescribeVolumes", resources: "Volumes", name: "VolumeId", state: "State",
        listed_in: "VolumeIds", parameters: "Filters MaxResults NextToken IncludeManagedResources", missing: "!InvalidVolume.NotFound",
    };
    const SNAPSHOT: &Probe = &Probe {
        action: "DescribeSnapshots", resources: "Snapshots", name: "SnapshotId", state: "State",
        listed_in: "SnapshotIds", parameters: "Filters MaxResults NextToken OwnerIds RestorableByUserIds", missing: "!InvalidSnapshot.NotFound",
    };
    pub const EC2: &[Waiter] = &[
        row("instance-exists", INSTANCE, 200, "*", "").awaiting(INSTANCE.missing),
        row("instance-running", INSTANCE, 600, "running", "shutting-down terminated stopping").awaiting(INSTANCE.missing),
        row("instance-stopped", INSTANCE, 600, "stopped", "pending shutting-down terminated"),
        row("instance-terminated", INSTANCE, 600, "terminated", "pending stopping"),
        row("instance-status-ok", INSTANCE_STATUS, 600, "ok", "shutting-down terminated").awaiting(INSTANCE.missing),
        row("system-status-ok", SYSTEM_STATUS, 600, "ok", "shutting-down terminated"),
        row("image-exists", IMAGE, 600, "*", "").awaiting(IMAGE.missing),
        row("image-available", IMAGE, 600, "available", "failed error invalid deregistered"),
        row("volume-available", VOLUME, 600, "available", "deleting deleted error"),
        row("volume-in-use", VOLUME, 600, "in-use", "deleting deleted error"),
        row("volume-deleted", VOLUME, 600, "deleted !InvalidVolume.NotFound", ""),
        row("snapshot-completed", SNAPSHOT, 600, "completed", "error"),
    ];

    const DATABASE: &Probe = &Probe {
        action: "DescribeDBInstances", resources: "DBInstances", name: "DBInstanceIdentifier", state: "DBInstanceStatus",
        listed_in: "", parameters: "Filters MaxRecords Marker DBInstanceIdentifier", missing: "!DBInstanceNotFound",
    };
    const DATABASE_CLUSTER: &Probe = &Probe {
        action: "DescribeDBClusters", resources: "DBClusters", name: "DBClusterIdentifier", state: "Status",
        listed_in: "", parameters: "Filters MaxRecords Marker DBClusterIdentifier IncludeShared", missing: "!DBClusterNotFoundFault",
    };
    const DATABASE_SNAPSHOT: &Probe = &Probe {
        action: "DescribeDBSnapshots", resources: "DBSnapshots", name: "DBSnapshotIdentifier", state: "Status",
        listed_in: "", parameters: "Filters MaxRecords Marker DBInstanceIdentifier DBSnapshotIdentifier SnapshotType IncludeShared IncludePublic DbiResourceId", missing: "!DBSnapshotNotFound",
    };
    const BROKEN: &str = "deleted deleting failed incompatible-restore incompatible-parameters";
    const IN_USE: &str = "creating modifying rebooting resetting-master-credentials";
    pub const RDS: &[Waiter] = &[
        row("db-instance-available", DATABASE, 1800, "available", BROKEN),
        row("db-instance-deleted", DATABASE, 1800, "!unlisted !DBInstanceNotFound", IN_USE),
        row("db-cluster-available", DATABASE_CLUSTER, 1800, "available", BROKEN),
        row("db-cluster-deleted", DATABASE_CLUSTER, 1800, "!unlisted !DBClusterNotFoundFault", IN_USE),
        row("db-snapshot-available", DATABASE_SNAPSHOT, 1800, "available", BROKEN),
        // The CLI also passes for a snapshot that does not exist, after which a playbook would trust a backup that is not there.
        row("db-snapshot-completed", DATABASE_SNAPSHOT, 600, "available", BROKEN),
        row("db-snapshot-deleted", DATABASE_SNAPSHOT, 1800, "!unlisted !DBSnapshotNotFound", IN_USE),
    ];

    const TARGET: &Probe = &Probe {
        action: "DescribeTargetHealth", resources: "TargetHealthDescriptions", name: "Target.Id", state: "TargetHealth.State",
        listed_in: "Targets", parameters: "TargetGroupArn Include", missing: "!InvalidTarget",
    };
    const BALANCER: &Probe = &Probe {
        action: "DescribeLoadBalancers", resources: "LoadBalancers", name: "LoadBalancerName", state: "State.Code",
        listed_in: "", parameters: "LoadBalancerArns Names Marker PageSize", missing: "!LoadBalancerNotFound",
    };
    pub const ELBV2: &[Waiter] = &[
        row("target-in-service", TARGET, 600, "healthy", "").awaiting("!InvalidInstance"),
        // A target that has drained leaves the group's list, and the CLI would wait for it in vain.
        row("target-deregistered", TARGET, 600, "unused !unlisted !InvalidTarget", ""),
        row("load-balancer-exists", BALANCER, 600, "*", "").awaiting(BALANCER.missing),
        row("load-balancer-available", BALANCER, 600, "active", "failed").awaiting(BALANCER.missing),
        row("load-balancers-deleted", BALANCER, 600, BALANCER.missing, ""),
    ];

    const STACK: &Probe = &Probe {
        action: "DescribeStacks", resources: "Stacks", name: "StackName", state: "StackStatus",
        listed_in: "", parameters: "StackName NextToken", missing: "!ValidationError",
    };
    pub const CLOUDFORMATION: &[Waiter] = &[
        row("stack-exists", STACK, 100, "*", "").awaiting(STACK.missing),
        row("stack-create-complete", STACK, 3600, "CREATE_COMPLETE UPDATE_*",
            "CREATE_FAILED DELETE_COMPLETE DELETE_FAILED ROLLBACK_FAILED ROLLBACK_COMPLETE !ValidationError"),
        row("stack-update-complete", STACK, 3600, "UPDATE_COMPLETE",
            "UPDATE_FAILED UPDATE_ROLLBACK_FAILED UPDATE_ROLLBACK_COMPLETE !ValidationError"),
        row("stack-delete-complete", STACK, 3600, "DELETE_COMPLETE !ValidationError",
            "DELETE_FAILED CREATE_FAILED ROLLBACK_FAILED UPDATE_ROLLBACK_IN_PROGRESS UPDATE_ROLLBACK_FAILED UPDATE_ROLLBACK_COMPLETE UPDATE_COMPLETE"),
        row("stack-rollback-complete", STACK, 3600, "UPDATE_ROLLBACK_COMPLETE",
            "UPDATE_FAILED UPDATE_ROLLBACK_FAILED DELETE_FAILED !ValidationError"),
    ];

    const SERVICE: &Probe = &Probe {
        action: "DescribeServices", resources: "services", name: "serviceName", state: "status",
        listed_in: "services", parameters: "cluster include", missing: "!MISSING",
    };
    const TASK: &Probe = &Probe {
        action: "DescribeTasks", resources: "tasks", name: "taskArn", state: "lastStatus",
        listed_in: "tasks", parameters: "cluster include", missing: "!MISSING",
    };
    pub const ECS: &[Waiter] = &[
        row("services-stable", SERVICE, 600, "stable", "DRAINING INACTIVE !MISSING"),
        row("services-inactive", SERVICE, 600, "INACTIVE", "!MISSING"),
        row("tasks-running", TASK, 600, "RUNNING", "STOPPED !MISSING"),
        row("tasks-stopped", TASK, 600, "STOPPED", ""),
    ];

    const CLUSTER: &Probe = &Probe {
        action: "GET /clusters/{name}", resources: "cluster", name: "name", state: "status",
        listed_in: "", parameters: "name", missing: "!ResourceNotFoundException",
    };
    const NODE_GROUP: &Probe = &Probe {
        action: "GET /clusters/{clusterName}/node-groups/{nodegroupName}", resources: "nodegroup", name: "nodegroupName",
        parameters: "clusterName nodegroupName", ..*CLUSTER
    };
    const ADDON: &Probe = &Probe {
        action: "GET /clusters/{clusterName}/addons/{addonName}", resources: "addon", name: "addonName",
        parameters: "clusterName addonName", ..*CLUSTER
    };
    pub const EKS: &[Waiter] = &[
        row("cluster-active", CLUSTER, 1200, "ACTIVE", "DELETING FAILED"),
        row("cluster-deleted", CLUSTER, 1200, CLUSTER.missing, "ACTIVE CREATING PENDING"),
        row("nodegroup-active", NODE_GROUP, 2400, "ACTIVE", "CREATE_FAILED DELETING"),
        row("nodegroup-deleted", NODE_GROUP, 1200, CLUSTER.missing, "DELETE_FAILED"),
        row("addon-active", ADDON, 600, "ACTIVE", "CREATE_FAILED DEGRADED DELETING"),
        row("addon-deleted", ADDON, 600, CLUSTER.missing, "DELETE_FAILED"),
    ];

    const SETTINGS: &Probe = &Probe {
        action: "GET /2015-03-31/functions/{FunctionName}/configuration", resources: "", name: "FunctionName", state: "State",
        listed_in: "", parameters: "FunctionName Qualifier", missing: "!ResourceNotFoundException",
    };
    const FUNCTION: &Probe = &Probe { action: "GET /2015-03-31/functions/{FunctionName}", resources: "Configuration", ..*SETTINGS };
    const SETTINGS_UPDATE: &Probe = &Probe { state: "LastUpdateStatus", ..*SETTINGS };
    const FUNCTION_UPDATE: &Probe = &Probe { state: "LastUpdateStatus", ..*FUNCTION };
    pub const LAMBDA: &[Waiter] = &[
        row("function-exists", FUNCTION, 20, "*", "").awaiting(FUNCTION.missing),
        row("function-active", SETTINGS, 300, "Active", "Failed"),
        row("function-active-v2", FUNCTION, 300, "Active", "Failed"),
        row("function-updated", SETTINGS_UPDATE, 300, "Successful", "Failed"),
        row("function-updated-v2", FUNCTION_UPDATE, 300, "Successful", "Failed"),
    ];

    const BUCKET: &Probe = &Probe {
        action: "HEAD /{Bucket}", resources: "", name: "", state: "",
        listed_in: "", parameters: "Bucket", missing: "!404",
    };
    const OBJECT: &Probe = &Probe { action: "HEAD /{Bucket}/{Key+}", parameters: "Bucket Key VersionId", ..*BUCKET };
    pub const S3: &[Waiter] = &[
        row("bucket-exists", BUCKET, 100, "* !301 !403", "").awaiting("!404"),
        row("bucket-not-exists", BUCKET, 100, "!404", "").awaiting("!301"),
        row("object-exists", OBJECT, 100, "*", "").awaiting("!404"),
        row("object-not-exists", OBJECT, 100, "!404", ""),
    ];
}

use table::{CLOUDFORMATION, EC2, ECS, EKS, ELBV2, LAMBDA, RDS, S3};
