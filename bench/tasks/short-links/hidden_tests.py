PAGE = "https://example.org/a/page?x=1&y=two#top"


def shorten(server, **link):
    reply = server.request("POST", "/links", json=link)
    assert reply.status_code == 201, reply.text
    return reply.json()


def test_links_redirect_count_and_outlast_a_restart(project):
    server = project.serve()
    assert server.request("GET", "/links").json() == []
    chosen = shorten(server, url="http://example.org/sale", code="spring-sale")
    assert (chosen["code"], chosen["url"], chosen["clicks"]) == ("spring-sale", "http://example.org/sale", 0)
    code = shorten(server, url=PAGE)["code"]
    for _ in range(2):
        reply = server.request("GET", f"/go/{code}")
        assert (reply.status_code, reply.headers["Location"]) == (302, PAGE)
    assert server.request("GET", f"/links/{code}").json()["clicks"] == 2
    server.kill()
    server = project.serve()
    links = server.request("GET", "/links").json()
    assert [(link["code"], link["clicks"]) for link in links] == [(code, 2), ("spring-sale", 0)]
    assert server.request("DELETE", f"/links/{code}").status_code == 204
    for method, path in [("GET", "go"), ("GET", "links"), ("DELETE", "links")]:
        assert server.request(method, f"/{path}/{code}").status_code == 404


def test_wrong_requests(project):
    server = project.serve()
    shorten(server, url=PAGE, code="taken")
    assert server.request("POST", "/links", json={"url": "https://example.com", "code": "taken"}).status_code == 409
    bodies = [{}, [], {"url": 5}, {"url": "javascript:alert(1)"}, {"url": "example.org"}, {"url": "https://"}]
    bodies += [{"url": PAGE, "code": code} for code in ["ab", "a/b/c", "x" * 31]]
    requests = [{"json": body} for body in bodies] + [{"data": "{", "headers": {"Content-Type": "application/json"}}]
    for request in requests:
        reply = server.request("POST", "/links", **request)
        assert reply.status_code == 400 and reply.json()["error"], request
    assert [link["url"] for link in server.request("GET", "/links").json()] == [PAGE]
