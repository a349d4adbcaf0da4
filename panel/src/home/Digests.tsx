import { useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { useProjects } from "../api/queries";
import { DigestCard } from "../plan/DigestCard";
import { Section } from "../ui/Page";

export function Digests() {
  const projects = useProjects().data;
  const digests = useQuery({ queryKey: ["digest"], queryFn: () => body(api.GET("/api/v2/digests")) }).data
    ?.items;
  if (!digests?.length) return null;
  return (
    <Section title="Digest">
      {digests.map((digest) => {
        const project = projects?.find(({ id }) => id === digest.project_id);
        return project && <DigestCard key={project.id} project={project} digest={digest} isAway />;
      })}
    </Section>
  );
}
