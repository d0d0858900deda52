// What a client needs to reach its model through a cloud provider. These credentials reach further than the model,
// so a client gets them only while it is set to use that provider.
import { join } from "node:path";
import type { ClientNeeds } from "./needs.js";

const ENVIRONMENT = { file: "the environment", isUsers: true };

export function useAws(needs: ClientNeeds, env: NodeJS.ProcessEnv): void {
  needs.variables("AWS_*");
  needs.files(
    ENVIRONMENT,
    env.AWS_CONFIG_FILE ?? "~/.aws/config",
    env.AWS_SHARED_CREDENTIALS_FILE ?? "~/.aws/credentials",
    "~/.aws/sso/cache",
    "~/.aws/login/cache",
    env.AWS_WEB_IDENTITY_TOKEN_FILE,
    env.AWS_CA_BUNDLE,
  );
  needs.endpoints("https://*.amazonaws.com", "https://*.api.aws");
  needs.endpoints(env.AWS_ENDPOINT_URL, env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME);
}

export function useGoogleCloud(needs: ClientNeeds, env: NodeJS.ProcessEnv): void {
  needs.variables("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "CLOUDSDK_*");
  needs.variables("CLOUD_ML_REGION", "VERTEX_REGION_*");
  const gcloud = env.CLOUDSDK_CONFIG ?? "~/.config/gcloud";
  needs.files(
    ENVIRONMENT,
    env.GOOGLE_APPLICATION_CREDENTIALS ?? join(gcloud, "application_default_credentials.json"),
  );
  needs.endpoints("https://*.googleapis.com");
}

export function useAzure(needs: ClientNeeds, env: NodeJS.ProcessEnv): void {
  needs.variables("AZURE_*");
  needs.files(ENVIRONMENT, env.AZURE_CLIENT_CERTIFICATE_PATH, env.AZURE_FEDERATED_TOKEN_FILE);
  needs.endpoints("https://*.services.ai.azure.com", "https://login.microsoftonline.com");
}
