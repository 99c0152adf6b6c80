//! `credentials`: finds what the task selects, and grants the module the endpoint that it gives.

use playbox_manifest::Privilege;

use super::convert::Convert;
use super::wit::credentials::{self, Cluster};
use super::wit::net::{Request, Route};
use super::{Answer, Gate};
use crate::credentials::{Finder, Problem, aws, kubernetes};

impl credentials::Host for Gate {
    fn kubernetes(&mut self, renew: bool) -> Answer<Cluster> {
        self.require("credentials.kubernetes", Privilege::Kubernetes, "use the Kubernetes credentials")?;
        let found = Finder::new(&self.task, &self.selection).and_then(|finder| kubernetes::find(&finder, renew));
        if let Ok(cluster) = &found {
            self.grant.add_url(&cluster.server);
            if let Route::Proxy(proxy) = &cluster.route {
                self.grant.add_url(proxy);
            }
        }
        answer(found)
    }

    fn sign_for_aws(&mut self, service: String, request: Request) -> Answer<Request> {
        self.require("credentials.sign-for-aws", Privilege::Aws, "use the AWS credentials")?;
        let finder = Finder::new(&self.task, &self.selection);
        let signed = finder.and_then(|finder| aws::sign(&finder, &mut self.aws, &service, request));
        if let Ok(request) = &signed {
            self.grant.add_url(&request.url);
        }
        answer(signed)
    }
}

fn answer<T>(found: Result<T, Problem>) -> Answer<T> {
    match found {
        Ok(found) => Ok(Ok(found)),
        Err(Problem::Error(error)) => Ok(Err(error.convert())),
        Err(Problem::Stop(stop)) => Err(stop.into()),
    }
}
