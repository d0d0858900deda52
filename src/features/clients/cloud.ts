// What a client needs to reach its model through a cloud provider. These credentials reach further than the model,
// so a client gets them only while it is set to use that provider. Each host is named whole: anyone can rent
// one under the provider's domain, and a pattern would open it even with `--no-network`.
import { join } from "node:path";
import type { ClientNeeds } from "./needs.js";
import { stringsUnder } from "./settings.js";

const ENVIRONMENT = { file: "the environment", isUsers: true };

const AWS_SERVICES = ["bedrock-runtime", "bedrock", "sts", "portal.sso", "oidc"];
const AWS_NEWER_SERVICES = ["bedrock-mantle", "aws-external-anthropic"];
const AWS_CONFIG_REGION = /^\s*(?:sso_)?region\s*=\s*(\S+)/gm;
const GOOGLE_SERVICES = [
  "aiplatform",
  "aiplatform.us.rep",
  "aiplatform.eu.rep",
  "oauth2",
  "sts",
  "iamcredentials",
  "www",
];

const labelsIn = (values: string[]): string[] =>
  [...new Set(values)].filter((value) => /^[a-z\d-]+$/i.test(value));

/** `regions` are those that the client's own settings name. */
export function useAws(needs: ClientNeeds, env: NodeJS.ProcessEnv, regions: string[] = []): void {
  const config = env.AWS_CONFIG_FILE ?? "~/.aws/config";
  needs.variables("AWS_*");
  needs.files(
    ENVIRONMENT,
    config,
    env.AWS_SHARED_CREDENTIALS_FILE ?? "~/.aws/credentials",
    "~/.aws/sso/cache",
    "~/.aws/login/cache",
    env.AWS_WEB_IDENTITY_TOKEN_FILE,
    env.AWS_CA_BUNDLE,
  );
  const configured = Array.from(needs.textOf(config).matchAll(AWS_CONFIG_REGION), ([, region]) => region!);
  const named = stringsUnder(env, /AWS_(DEFAULT_)?REGION$/);
  for (const region of labelsIn(["us-east-1", ...regions, ...named, ...configured]))
    needs.endpoints(
      ...AWS_SERVICES.map((service) => `https://${service}.${region}.amazonaws.com`),
      ...AWS_NEWER_SERVICES.map((service) => `https://${service}.${region}.api.aws`),
      `https://${region}.signin.aws.amazon.com`,
    );
  needs.endpoints("https://sts.amazonaws.com", env.AWS_ENDPOINT_URL, env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME);
}

export function useGoogleCloud(needs: ClientNeeds, env: NodeJS.ProcessEnv): void {
  needs.variables("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "CLOUDSDK_*");
  needs.variables("CLOUD_ML_REGION", "VERTEX_REGION_*");
  const gcloud = env.CLOUDSDK_CONFIG ?? "~/.config/gcloud";
  needs.files(
    ENVIRONMENT,
    env.GOOGLE_APPLICATION_CREDENTIALS ?? join(gcloud, "application_default_credentials.json"),
  );
  const named = stringsUnder(env, /^(CLOUD_ML_REGION|GOOGLE_CLOUD_LOCATION|VERTEX_REGION_\w+)$/);
  const regional = labelsIn(["us-east5", "us-central1", ...named]).map((region) => `${region}-aiplatform`);
  needs.endpoints(...[...GOOGLE_SERVICES, ...regional].map((service) => `https://${service}.googleapis.com`));
}

export function useAzure(needs: ClientNeeds, env: NodeJS.ProcessEnv): void {
  needs.variables("AZURE_*");
  needs.files(ENVIRONMENT, env.AZURE_CLIENT_CERTIFICATE_PATH, env.AZURE_FEDERATED_TOKEN_FILE);
  for (const resource of labelsIn(stringsUnder(env, /^ANTHROPIC_FOUNDRY_RESOURCE$/)))
    needs.endpoints(`https://${resource}.services.ai.azure.com`);
  needs.endpoints("https://login.microsoftonline.com");
}
