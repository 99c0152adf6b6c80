//! The host name of a service, in each of AWS's partitions.

/// How its regions begin, its domain, and its domain with IPv6.
const PARTITIONS: [(&str, &str, &str); 6] = [
    ("cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"),
    ("eusc-", "amazonaws.eu", "api.amazonwebservices.eu"),
    ("us-iso-", "c2s.ic.gov", "api.aws.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov", "api.aws.scloud"),
    ("eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"),
    ("us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"),
];
const USUAL: (&str, &str, &str) = ("", "amazonaws.com", "api.aws");

/// In GovCloud, the ordinary endpoints of these are the FIPS ones.
const ALWAYS_FIPS_IN_GOVCLOUD: [&str; 8] =
    ["ec2", "rds", "elasticloadbalancing", "cloudformation", "eks", "sts", "portal.sso", "oidc"];

#[derive(Clone, Copy, Default)]
pub struct Variant {
    pub fips: bool,
    pub dual_stack: bool,
}

pub fn url(service: &str, region: &str, Variant { fips, dual_stack }: Variant) -> String {
    let partition = PARTITIONS.into_iter().find(|(start, ..)| region.starts_with(start));
    let (_, domain, dual_domain) = partition.unwrap_or(USUAL);
    let name = match (fips, dual_stack) {
        (false, _) => service.to_owned(),
        (true, false) if region.starts_with("us-gov-") && ALWAYS_FIPS_IN_GOVCLOUD.contains(&service) => {
            service.to_owned()
        }
        (true, false) if service == "eks" && partition.is_none() => "fips.eks".to_owned(),
        (true, _) => format!("{service}-fips"),
    };
    match (dual_stack, service) {
        (false, _) => format!("https://{name}.{region}.{domain}"),
        (true, "s3") => format!("https://{name}.dualstack.{region}.{domain}"),
        (true, _) => format!("https://{name}.{region}.{dual_domain}"),
    }
}

/// The service's name in `AWS_ENDPOINT_URL_*`, and in a `services` section.
pub fn identifier(service: &str) -> String {
    match service {
        "elasticloadbalancing" => "elastic_load_balancing_v2".to_owned(),
        "portal.sso" => "sso".to_owned(),
        "oidc" => "sso_oidc".to_owned(),
        _ => service.replace('-', "_"),
    }
}
